"""Which CI jobs say something about a fix."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from shared.repository.protocol import CiJob

_WORD = re.compile(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])|[A-Z](?=[A-Z])")
_BUILDING = re.compile(r"builds?|compile|(?:py|unit)?test(?:s|ing)?|unit|integration")
_HOUSEKEEPING = re.compile(
    r"(?:auto)?(?:label|assign|merge|approve)\w*|triage|stale|greet\w*|welcome|cla|dco|signoff"
    r"|title|semantic|conventional|commitlint|changelog|drafter|dependabot|renovate|mergify"
    r"|notif\w+|slack|comments?|wip|licen[cs]e|milestone|size|reviewers?|codeowners|backport"
    r"|codecov|coveralls|netlify|vercel|readthedocs"
)
_INSPECTING = re.compile(
    r"(?=\w*?lint)\w*+|format\w*|fmt|style|prettier|ruff|flake|black|spell\w*|typos|markdown|docs?"
    r"|codeql|scan\w*|security|audit|secrets?|gitleaks|snyk|review|precommit|pre"
)


def label(job: CiJob) -> str:
    """As GitHub shows it."""
    return f"{job.workflow} / {job.name}" if job.workflow not in ("", job.name) else job.name


def matches(job: CiJob, pattern: str) -> bool:
    """Only `*` and `?` are special: a matrix job's name may hold square brackets."""
    wanted = pattern.strip().casefold().replace("[", "[[]")
    without_matrix = job.name.partition(" (")[0]
    names = (job.name, without_matrix, job.workflow, label(job), label(job).partition(" (")[0])
    return any(fnmatchcase(name.casefold(), wanted) for name in names if name)


def counts(job: CiJob, patterns: Sequence[str]) -> bool:
    """Whether its failure is held against the fix."""
    if patterns:
        return any(matches(job, pattern) for pattern in patterns)
    return not (_only(_HOUSEKEEPING, job.name) or _only(_HOUSEKEEPING, job.workflow))


def proves(job: CiJob, patterns: Sequence[str]) -> bool:
    """Whether the success of a job that counts shows that the fix builds. A linter's does not."""
    if patterns or _has(_BUILDING, job.name):
        return True
    return not (_only(_INSPECTING, job.name) or _only(_INSPECTING, job.workflow))


def _only(kind: re.Pattern[str], name: str) -> bool:
    return _has(kind, name) and not _has(_BUILDING, name)


def _has(kind: re.Pattern[str], name: str) -> bool:
    words = [*_WORD.findall(name), *name.split()]
    return any(kind.fullmatch(word.lower()) for word in words)
