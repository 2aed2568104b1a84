"""Failed tests, as their runners print them: a heading, and under it the reason and the stack."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

BLOCK_LINES = 400


class FailedTest(NamedTuple):
    name: str
    lines: tuple[str, ...]


class _Runner(NamedTuple):
    heading: re.Pattern[str]
    end: re.Pattern[str]
    """The first line that no longer belongs to the failure."""


def _runner(heading: str, end: str) -> _Runner:
    return _Runner(re.compile(heading), re.compile(end))


_PYTEST = _runner(r"_++ (?!_ )(.+) _+$", r"={3}|-{3,}+ (?:Captured|generated|coverage)")
_TAP = _runner(r"\s*+not ok \d++ (?:- )?(.+)", r"\s*+(?:\.\.\.$|ok \d|# |1\.\.\d)")
_NODE_SPEC = _runner(r"\s*+\u2716 (.+) \([\d.]++ms\)$", r"\s*+[\u2714\u2716\u25b6\u2139]|test at ")
_MOCHA = _runner(r"  \d++\) (.+)", r"\S")
_RUNNERS = (
    _PYTEST,
    _TAP,
    _NODE_SPEC,
    # unittest
    _runner(r"(?:ERROR|FAIL): (\w++ \([\w.]++\).*)", r"={10}|Ran \d++ test"),
    # Jest
    _runner(r"  \u25cf (?!Console$)(.+)", r"\S"),
    # Vitest
    _runner(r" FAIL  (\S++ [>\[].+)", r"\u23af"),
    # dotnet test, on VSTest and on Microsoft.Testing.Platform
    _runner(r"\s*+Failed (.+) \[[^\[\]]++\]$", r"\s*+(?:Passed|Skipped|Failed!|Standard Output)"),
    _runner(r"failed (.+) \(\d[\dhms ]*+\)$", r"(?:passed|skipped|Test run summary)\b"),
    # Maven Surefire
    _runner(
        r"(?:\[ERROR\] )?(?!Tests run:)(\S++)(?: --)? ++Time elapsed: [^<]++<<< (?:ERROR|FAILURE)!",
        r"\[(?:INFO|ERROR|WARNING)\]",
    ),
    # Gradle
    _runner(r"([^\s>]++ > .+) FAILED$", r"\S"),
)
_PYTEST_SUMMARY = re.compile(r"(?:FAILED|ERROR) (\S+?\.py(?:::.+?)?)(?: - (.*))?$")
_MOCHA_SUMMARY = re.compile(r"  \d++ failing$")
_NOT_A_FAILURE = re.compile(r"# (?:TODO|SKIP)\b")


def failed_tests(lines: Sequence[str]) -> list[FailedTest]:
    """Each once, although some runners repeat their failures at the end."""
    failures: dict[FailedTest, None] = {}
    summaries = []
    has_pytest_blocks = False
    for runner, name, block in _blocks(lines):
        has_pytest_blocks |= runner is _PYTEST
        if failure := _failure(runner, name, block):
            failures[failure] = None
    if not has_pytest_blocks:
        matches = filter(None, map(_PYTEST_SUMMARY.match, lines))
        summaries = [FailedTest(found[1], (found[2] or "",)) for found in matches]
    return [*failures, *summaries]


def _blocks(lines: Sequence[str]) -> Iterator[tuple[_Runner, str, list[str]]]:
    runners: tuple[_Runner, ...] = _RUNNERS
    current: tuple[_Runner, str, list[str]] | None = None
    for line in lines:
        if _MOCHA_SUMMARY.match(line):  # Before this line, Mocha's numbered lines have no reason.
            runners = (*_RUNNERS, _MOCHA)
        heading = next(((r, found) for r in runners if (found := r.heading.match(line))), None)
        if current and (heading or current[0].end.match(line)):
            yield current
            current = None
        if heading:
            current = heading[0], heading[1][1], []
        elif current and line:
            block = current[2]
            block.append(line)
            if len(block) > BLOCK_LINES:  # The reason is at one end or the other.
                del block[BLOCK_LINES // 2]
    if current:
        yield current


def _failure(runner: _Runner, name: str, block: list[str]) -> FailedTest | None:
    lines = [line.strip() for line in block]
    if runner is _PYTEST and name.startswith("coverage:"):
        return None
    if runner is _NODE_SPEC and not any(not line.startswith("/") for line in lines):
        return None  # A suite, whose tests have their own headings.
    if runner is _TAP:
        if _NOT_A_FAILURE.search(name) or "failureType: 'subtestsFailed'" in lines:
            return None
        lines = _tap_reason(lines)
    if runner is _MOCHA and not name.endswith(":"):
        # The suites and the test follow on lines of their own, the last with a colon.
        depth = next((at + 1 for at, line in enumerate(lines) if line.endswith(":")), 0)
        name, lines = " ".join([name, *lines[:depth]]), lines[depth:]
    return FailedTest(name.removesuffix(":"), tuple(lines))


def _tap_reason(lines: list[str]) -> list[str]:
    """Without the time, which differs in each run, and with the test's own place last."""
    noise = ("---", "duration_ms:", "failureType:", "location:", "type:")
    reason = [line for line in lines if not line.startswith(noise)]
    return reason + [line for line in lines if line.startswith("location:")]
