"""One look at the repository's own CI for one commit. It never waits."""

from collections.abc import Sequence
from datetime import timedelta

from phases.collect.ci.failures import job_diagnostics
from phases.collect.ci.jobs import counts, label
from phases.collect.ci.judge import judge
from shared.contracts.checks import Check, CiVerdict, Diagnostic
from shared.diagnostics.paths import RepositoryPaths
from shared.diagnostics.read import OUTPUT, not_in, presentable
from shared.repository.protocol import CiJob, Repository
from shared.secrets.redact import redact
from shared.settings.schema import CollectSettings, Target

LOGS_READ = 5
"""The jobs of a wide matrix mostly fail alike, and each log is a download."""

_NOT_RUN = {
    "pending": "It has not finished.",
    "skipped": "It was skipped.",
    "cancelled": "It was cancelled.",
    "awaiting_approval": "It waits for a person's approval.",
}


def read_verdict(
    repository: Repository,
    *,
    commit: str,
    base_commit: str,
    target: Target,
    waited: timedelta,
    settings: CollectSettings,
) -> CiVerdict:
    jobs = repository.ci_jobs(commit)
    counted = [job for job in jobs if counts(job, target.ci_checks)]
    failed = [job for job in counted if job.state == "failed"]
    blamed = _blame(repository, failed, commit, base_commit) if failed else {}
    outcome, detail = judge(
        jobs,
        red_on_base=[job for job in failed if job not in blamed],
        patterns=target.ci_checks,
        waited=waited,
        settings=settings,
    )
    checks = tuple(_check(job, blamed.get(job)) for job in counted)
    return CiVerdict(outcome=outcome, commit=commit, detail=redact(detail), checks=checks)


def _blame(
    repository: Repository, failed: Sequence[CiJob], commit: str, base_commit: str
) -> dict[CiJob, list[Diagnostic]]:
    """The jobs whose failure is the fix's doing, and what each says."""
    on_base = {label(job): job for job in repository.ci_jobs(base_commit) if job.state == "failed"}
    paths = RepositoryPaths(repository.tree(commit))
    blamed: dict[CiJob, list[Diagnostic]] = {}
    for rank, job in enumerate(sorted(failed, key=lambda job: label(job) in on_base)):
        earlier = on_base.get(label(job))
        found = job_diagnostics(repository.ci_output(job), paths) if rank < LOGS_READ else []
        if earlier is None:
            blamed[job] = found
        elif found := _recognised(found):
            # A job that was red before can still show an error that the fix added.
            known = _recognised(job_diagnostics(repository.ci_output(earlier), paths))
            if known and (new := not_in(known, found)):
                blamed[job] = new
    return blamed


def _recognised(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Those that read the same in each run, unlike quoted output with its times and ids."""
    return [one for one in diagnostics if one.code != OUTPUT and (one.code or one.path)]


def _check(job: CiJob, blamed_for: Sequence[Diagnostic] | None) -> Check:
    name = redact(label(job))
    if job.state == "passed":
        return Check(name=name, result="passed")
    if job.state != "failed":
        return Check(name=name, result="not_run", detail=_NOT_RUN[job.state])
    if blamed_for is None:
        return Check(name=name, result="not_run", detail="It fails on the base branch too.")
    unread = Diagnostic(message=f"The CI job {name} failed; its log was not read.", code=OUTPUT)
    diagnostics = presentable(blamed_for or [unread])
    return Check(name=name, result="failed", detail="It failed.", diagnostics=diagnostics)
