"""Failed tests, as their runners print them: a heading, and under it the reason and the stack."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

BLOCK_LINES = 400
_LEAD_LINES = 30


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
_NODE_PROGRESS = re.compile(r"\s*+(?:[\u2714\u25b6]|TAP |# Subtest|ok \d|---|\.\.\.|duration_ms)")
_NOT_A_FAILURE = re.compile(r"# (?:TODO|SKIP)\b")


@dataclass(frozen=True)
class _Block:
    runner: _Runner
    name: str
    lead: tuple[str, ...]
    """What was printed just before the heading, and belongs to no other failure."""
    lines: list[str]


def failed_tests(lines: Sequence[str]) -> list[FailedTest]:
    """Each once, although some runners repeat their failures at the end."""
    blocks = list(_blocks(lines))
    failures = list(dict.fromkeys(filter(None, map(_failure, blocks))))
    if any(block.runner is _PYTEST for block in blocks):
        return failures
    summaries = filter(None, map(_PYTEST_SUMMARY.match, lines))
    return failures + [FailedTest(found[1], (found[2] or "",)) for found in summaries]


def _blocks(lines: Sequence[str]) -> Iterator[_Block]:
    runners: tuple[_Runner, ...] = _RUNNERS
    current: _Block | None = None
    lead: deque[str] = deque(maxlen=_LEAD_LINES)
    for line in filter(None, lines):
        if _MOCHA_SUMMARY.match(line):  # Before this line, Mocha's numbered lines have no reason.
            runners = (*_RUNNERS, _MOCHA)
        heading = next(((r, found) for r in runners if (found := r.heading.match(line))), None)
        if current and (heading or current.runner.end.match(line)):
            yield current
            current = None
        if heading:
            current = _Block(heading[0], heading[1][1], tuple(lead), [])
            lead.clear()
        elif current:
            current.lines.append(line.strip())
            if len(current.lines) > BLOCK_LINES:  # The reason is at one end or the other.
                del current.lines[BLOCK_LINES // 2]
        else:
            lead.append(line)
    if current:
        yield current


def _failure(block: _Block) -> FailedTest | None:
    runner, name, lines = block.runner, block.name, block.lines
    if runner is _PYTEST and name.startswith("coverage:"):
        return None
    if runner in (_TAP, _NODE_SPEC) and {"'test failed'", "error: 'test failed'"} & set(lines):
        return _unloaded_file(block)
    if runner is _NODE_SPEC and not any(line.startswith(("at ", "'")) for line in lines):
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


def _unloaded_file(block: _Block) -> FailedTest | None:
    """Node prints why a test file crashed above its heading, and not again in the summary."""
    if block.lead and block.lead[-1].startswith("test at "):
        return None
    printed = (line for line in block.lead if not _NODE_PROGRESS.match(line))
    return FailedTest(block.name, tuple(line.removeprefix("# ").strip() for line in printed))


def _tap_reason(lines: list[str]) -> list[str]:
    """Without the time, which differs in each run, and with the test's own place last."""
    noise = ("---", "duration_ms:", "failureType:", "location:", "type:")
    reason = [line for line in lines if not line.startswith(noise)]
    return reason + [line for line in lines if line.startswith("location:")]
