"""Request budgets, large trees and CI."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.contracts.checks import Diagnostic
from shared.input_limits import CI_LOG_BYTES
from shared.repository.local import LocalRepository
from shared.repository.protocol import CiOutput, Lines
from tests.standins.github import Job
from tests.support.repositories import publish


def test_each_kind_of_read_is_one_request(github, shop, reader):
    files = {f"m{n}.cs": b"\xef\xbb\xbfclass A {}\r\n" for n in range(10)}
    shop.push("main", files)
    commit = reader.overview(None).commit
    reader.tree(commit)
    reader.resolve(["v1", commit[:8]])
    wanted = [(commit, path) for path in [*files, *(f"absent{n}" for n in range(90))]]
    assert len(reader.read(wanted)) == 10
    assert len(reader.suspects(commit, [Lines(path, 1, 1) for path in files])) == 10
    assert len(github.requests) == 5


def test_opening_a_pull_request_is_four_writes(github, writer):
    publish(writer)
    paths = [request.path.removeprefix("/repos/acme/shop") for request in github.writes]
    assert paths == ["/git/trees", "/git/commits", "/git/refs", "/pulls"]


def test_a_truncated_tree_is_completed_without_a_request_for_each_folder(github, shop, reader):
    files = {f"src/p{n}/deep/m.py": "" for n in range(40)} | {"docs/a/b.md": "b"}
    commit = shop.push("main", files)
    shop.tree_limit = 20
    assert reader.tree(commit) == LocalRepository(shop.folder).tree(commit)
    assert len(github.requests) == 7


def test_a_blame_that_times_out_costs_only_the_suspect(github, shop, reader):
    github.fail(502)
    assert reader.suspects(shop.tip("main"), [Lines("src/app.py", 1, 2)]) == {}


def states(repository, commit):
    return [(job.workflow, job.name, job.state) for job in repository.ci_jobs(commit)]


def test_only_the_latest_run_on_this_commit_in_this_repository_counts(shop, reader):
    old, commit = shop.tip("main"), shop.push("main", {"a": ""})
    shop.ci.run(commit, Job("build", "skipped"))
    shop.ci.run(commit, Job("build", "timed_out"), Job("lint", "cancelled"), Job("docs", "neutral"))
    shop.ci.run(commit, Job("build"), from_fork=True)
    shop.ci.run(old, Job("build"))
    assert states(reader, commit) == [
        ("CI", "build", "failed"),
        ("CI", "lint", "cancelled"),
        ("CI", "docs", "skipped"),
    ]


@pytest.mark.parametrize(
    ("run", "state"),
    [
        ("queued", "pending"),
        ("action_required", "awaiting_approval"),
        ("startup_failure", "failed"),
    ],
)
def test_a_run_without_jobs_stands_for_them(shop, reader, run, state):
    shop.ci.run(shop.tip("main"), state=run)
    assert states(reader, shop.tip("main")) == [("CI", "CI", state)]


def test_a_run_is_not_green_before_its_later_jobs_appear(shop, reader):
    shop.ci.run(shop.tip("main"), *(Job(f"part {n}") for n in range(101)), state="in_progress")
    assert [state for *_, state in states(reader, shop.tip("main"))] == ["passed"] * 101 + [
        "pending"
    ]


def test_an_app_also_sees_other_systems_and_annotations(github, shop, reader):
    commit = shop.tip("main")
    notes = [("src/app.py", 2, "undefined name"), (".github", 9, "exit code 1")]
    shop.ci.run(commit, Job("build", "failure", log="error here", annotations=notes))
    shop.ci.check(commit, Job("scan", "failure", log="1 finding"), app="Scanner")
    shop.ci.status(commit, "jenkins", "error", "Build 7 broke")
    app = github.open(shop, github.app())
    build, scan, jenkins = jobs = app.ci_jobs(commit)
    assert [(job.name, job.state) for job in jobs] == [
        (name, "failed") for name in ("build", "scan", "jenkins")
    ]
    log = "2026-03-02T09:00:00.0000000Z error here\n"
    placed = Diagnostic(message="undefined name", path="src/app.py", line=2)
    assert app.ci_output(build) == CiOutput((placed, Diagnostic(message="exit code 1")), log)
    assert (app.ci_output(scan).log, app.ci_output(jenkins).log) == ("1 finding", "Build 7 broke")
    assert reader.ci_jobs(commit) == (build, jenkins)
    assert reader.ci_output(build) == CiOutput((), log)


def test_the_end_of_a_long_log_is_read_and_an_expired_one_is_empty(shop, reader):
    long = Job("long", "failure", log="x" * CI_LOG_BYTES + "\nthe end")
    shop.ci.run(shop.tip("main"), long, Job("old", "failure", log=None))
    kept, expired = (reader.ci_output(job).log for job in reader.ci_jobs(shop.tip("main")))
    assert (len(kept), kept[-8:], expired) == (CI_LOG_BYTES, "the end\n", "")


def test_a_run_cancelled_between_two_jobs_is_not_green(shop, reader):
    shop.ci.run(shop.tip("main"), Job("build"), state="cancelled")
    assert [state for *_, state in states(reader, shop.tip("main"))] == ["passed", "cancelled"]


def test_reads_that_run_together_each_get_their_own_answer(shop, reader):
    files = {f"m{n}.py": b"n = %d\n" % n for n in range(24)}
    commit = shop.push("main", files)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda path: reader.read([(commit, path)]), files))
    assert answers == [{(commit, path): content} for path, content in files.items()]
