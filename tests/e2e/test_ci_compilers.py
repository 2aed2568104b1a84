"""Repairs through the repository's CI, whose job logs are what the real tools print."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.bench.evaluation.runtimes import toolchain_environment
from tests.samples.slips import SLIPS, diagnostics_in
from tests.standins.github import Job
from tests.support.git import write_files
from tests.support.world import open_world, shop_target

STEPS = {
    "dotnet": "dotnet build --disable-build-servers -p:RunAnalyzers=false",
    "javac": "javac -d out src/com/crm/*.java",
    "tsc": "tsc -p .",
    "pytest": "python -B -m pytest -q",
}


@contextmanager
def draft(slip, *statements):
    target = shop_target(reviewers=("maintainer",))
    with open_world(slip.files, slip.model(*statements), targets=(target,)) as world:
        world.repository.ci.run(world.repository.tip("main"), Job("build", "success"))
        world.throw(None, trace=slip.trace)
        world.sweep()
        yield world


def run_ci(world, tool, folder):
    """Really runs the step on the pull request's head, and says whether it passed."""
    (pull,) = world.repository.pulls
    slip, checkout = SLIPS[tool], folder / "work/shop/shop"
    write_files(checkout, {path: world.repository.file(pull.head, path) for path in slip.files})
    environment = os.environ | toolchain_environment(slip.case.language)
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(STEPS[tool], shell=True, cwd=checkout, env=environment, **options)
    state = "failure" if done.returncode else "success"
    world.repository.ci.run(pull.head, Job("build", state, log=done.stdout))
    world.pump.advance(minutes=2)
    return state == "success"


def commits(world, pull):
    return int(world.repository.git("rev-list", "--count", f"main..{pull.branch}"))


@pytest.mark.parametrize("tool", SLIPS)
def test_a_missing_import_turns_ci_red_and_the_repair_turns_it_green(tool, tmp_path):
    slip = SLIPS[tool]
    with draft(slip) as world:
        (pull,) = world.repository.pulls
        assert len(world.model.calls) == 1

        assert not run_ci(world, tool, tmp_path)

        diagnostics = diagnostics_in(world.model.calls[1].prompt)
        assert slip.complaint in diagnostics
        assert slip.path in diagnostics
        assert (commits(world, pull), pull.draft, pull.reviewers) == (2, True, [])

        assert run_ci(world, tool, tmp_path)

        assert (pull.draft, pull.reviewers, pull.comments) == (False, ["maintainer"], [])
        assert len(world.model.calls) == 2


def test_an_answer_that_never_builds_stays_a_draft_that_says_why(tmp_path):
    statements = [f"import java.{package}.Pattern;" for package in ("text", "util", "nio")]
    with draft(SLIPS["javac"], *statements) as world:
        assert [run_ci(world, "javac", tmp_path) for _ in statements] == [False] * 3
        world.later(hours=1)

        (pull,) = world.repository.pulls
        (comment,) = pull.comments
        assert "cannot find symbol" in comment.body
        assert (pull.draft, commits(world, pull), len(world.model.calls)) == (True, 3, 3)
