"""What a check found."""

from typing import Literal

from shared.contracts.value import Value

Result = Literal["passed", "failed", "not_run"]


class Diagnostic(Value):
    """One complaint of a check, compiler or test. Lines count in the file as the fix left it."""

    message: str
    path: str | None = None
    line: int | None = None
    code: str = ""


class Check(Value):
    name: str
    """Such as `apply`, `syntax`, `references`, `build`, `tests` or `regression_test`."""
    result: Result
    detail: str = ""
    """One sentence: why it failed or did not run, or how far a pass reaches."""
    diagnostics: tuple[Diagnostic, ...] = ()


CiOutcome = Literal[
    "not_started",
    "running",
    "green",
    "red",
    "red_on_base",
    "cancelled",
    "awaiting_approval",
    "never_ran",
]


class CiVerdict(Value):
    """What the repository's own CI says of one commit."""

    outcome: CiOutcome
    commit: str
    detail: str = ""
    checks: tuple[Check, ...] = ()
    """One for each CI job that counts."""
