from datetime import timedelta

import pytest

from phases.collect.ci.verdict import LOGS_READ, read_verdict
from shared.contracts.checks import Diagnostic
from shared.repository.protocol import CiJob, CiOutput
from shared.settings.schema import CollectSettings, Target

STAMP = "2026-03-01T10:00:00.1234567Z "
ERROR = STAMP + "##[error]/home/runner/work/s/s/src/A.cs(3,9): error CS0103: No 'x' [/s/A.csproj]\n"
OLD_ERROR = ERROR.replace("'x'", "'old'")
EXIT = "Process completed with exit code 1."


class Ci:
    """Jobs are written `workflow/name=state`."""

    def __init__(self, head, base="", log="", base_log="", annotations=()):
        self.jobs = {"head": head, "base": base}
        self.outputs = {"head": CiOutput(annotations, log), "base": CiOutput((), base_log)}
        self.downloads = 0

    def ci_jobs(self, commit):
        jobs = (job.split("=") for job in self.jobs[commit].split(", ") if job)
        return tuple(CiJob(commit, *name.split("/")[::-1], state) for name, state in jobs)

    def ci_output(self, job):
        self.downloads += 1
        return self.outputs[job.id]

    def tree(self, commit):
        return {"src/A.cs": None}

    def verdict(self, minutes=1, checks=()):
        return read_verdict(
            self,
            commit="head",
            base_commit="base",
            target=Target(name="shop", repository="github:o/r", ci_checks=checks),
            waited=timedelta(minutes=minutes),
            settings=CollectSettings(ci_start_minutes=20, ci_finish_hours=6),
        )


@pytest.mark.parametrize(
    ("jobs", "minutes", "outcome", "says"),
    [
        ("", 1, "not_started", "yet"),
        ("", 20, "never_ran", "No CI job started within 20 minutes"),
        ("CI/build=pending", 30, "running", "CI / build"),
        ("CI/build=passed, CI/test=pending", 1, "running", "CI / test"),
        ("CI/build=pending", 360, "never_ran", "Still pending after 6 hours"),
        ("CI/build=passed, CI/deploy=skipped", 1, "green", "CI / build"),
        ("CI/build=passed, Labeler/run=failed, /license cla=pending", 1, "green", "CI / build"),
        ("CI/build=failed, CI/test=cancelled", 1, "red", "CI / build"),
        ("CI/build=passed, CI/lint=failed", 1, "red", "CI / lint"),
        ("CI/build=passed, CI/test=cancelled", 1, "cancelled", "CI / test"),
        ("CI/CI=awaiting_approval", 30, "awaiting_approval", "approval"),
        ("CI/CI=awaiting_approval", 360, "never_ran", "waiting for approval after"),
        ("CI/build=skipped", 20, "never_ran", "Skipped"),
        ("Pull Request Labeler/build=passed", 1, "not_started", "yet"),
        ("PR/autoLabel=passed, CodeQL/Analyze=passed", 20, "never_ran", "builds or tests"),
        ("CI/lint=passed, CI/test=skipped", 20, "never_ran", "Skipped"),
        ("CI/test-labels=passed", 1, "green", "test-labels"),
        ("Lint and test/linux=passed", 1, "green", "linux"),
    ],
)
def test_outcomes(jobs, minutes, outcome, says):
    verdict = Ci(jobs).verdict(minutes)
    assert (verdict.outcome, verdict.commit) == (outcome, "head")
    assert says in verdict.detail


@pytest.mark.parametrize(
    ("jobs", "checks", "outcome"),
    [
        ("CI/Test (3.12)=passed, CI/flaky=failed", ("test",), "green"),
        ("CI/test [arm]=passed", ("CI / test [arm]",), "green"),
        ("CI/lint=passed", ("lint",), "green"),
        ("CI/build=passed", ("build", "test*"), "never_ran"),
        ("CI/build=passed, CI/test=skipped", ("build", "test*"), "never_ran"),
        ("CI/prepare=pending", ("test",), "running"),
        ("CI/CI=awaiting_approval", ("test",), "awaiting_approval"),
    ],
)
def test_named_checks(jobs, checks, outcome):
    assert Ci(jobs).verdict(30, checks).outcome == outcome


def test_red_carries_each_error_once_with_a_repository_path():
    notes = (Diagnostic(message="No 'x'", path="src/A.cs", line=3), Diagnostic(message=EXIT))
    [check] = Ci("CI/build=failed", log=ERROR * 2, annotations=notes).verdict().checks
    expected = Diagnostic(message="No 'x'", path="src/A.cs", line=3, code="CS0103")
    assert (check.result, check.diagnostics) == ("failed", (expected,))


def test_an_unknown_failure_is_quoted_up_to_the_failing_step_and_redacted():
    lines = ["make: no rule, ask ops@corp-mail.com", f"##[error]{EXIT}", "Post job cleanup."]
    [check] = Ci("CI/build=failed", log="\n".join(STAMP + x for x in lines)).verdict().checks
    [quoted] = check.diagnostics
    assert quoted.message.startswith("make: no rule")
    assert "ops@corp-mail.com" not in quoted.message
    assert "cleanup" not in quoted.message


def test_a_job_that_was_already_red_is_not_blamed():
    verdict = Ci("CI/build=failed", "CI/build=failed", OLD_ERROR, OLD_ERROR).verdict()
    assert verdict.outcome == "red_on_base"
    assert [check.result for check in verdict.checks] == ["not_run"]


def test_a_new_error_in_a_job_that_was_already_red_is_blamed():
    verdict = Ci("CI/build=failed", "CI/build=failed", OLD_ERROR + ERROR, OLD_ERROR).verdict()
    assert verdict.outcome == "red"
    assert [one.message for one in verdict.checks[0].diagnostics] == ["No 'x'"]


def test_an_old_failure_does_not_end_the_wait_for_other_jobs():
    assert Ci("CI/e2e=failed, CI/build=pending", "CI/e2e=failed").verdict().outcome == "running"


def test_a_wide_matrix_costs_few_downloads():
    ci = Ci(", ".join(f"CI/test ({number})=failed" for number in range(40)), log=ERROR)
    assert len(ci.verdict().checks) == 40
    assert ci.downloads == LOGS_READ
