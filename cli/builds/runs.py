"""What one build or test run showed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from shared.contracts.checks import Diagnostic
from shared.diagnostics.runners import FailedTest

_PASSED = re.compile(
    r"^[#\u2139] pass (\d{1,9})$|\b(\d{1,9}) pass(?:ed|ing)\b|\b(?:Passed|succeeded): ++(\d{1,9})"
    r"|^Ran (\d{1,9}) tests? in|\bTests run: (\d{1,9})"
)
_NO_TESTS = re.compile(r"no tests ran|No tests found|No test is available|No test files found")
# Restoring packages, finding the SDK or reading tsconfig.json failed: nothing was compiled.
_BEFORE_COMPILING = re.compile(r"(?:NU|MSB|NETSDK)\d|TS(?:5\d{3}|18003|2688)$")


@dataclass(frozen=True)
class Run:
    exit_code: int | None = 0
    """None: it ran out of time."""
    errors: Sequence[Diagnostic] = ()
    """Of the compiler, and one for each failed test."""
    end: Diagnostic | None = None
    """The end of the output, unless the run succeeded."""
    failed: Sequence[FailedTest] = ()
    passed: int | None = None
    """How many tests passed, if the runner says."""
    tool: str = ""
    unseen: Sequence[str] = ()
    """Changed files that the compiler was not given."""

    @property
    def clean(self) -> bool:
        return self.exit_code == 0 and not self.failed

    @property
    def compiled(self) -> bool:
        """Whether the compiler got to see the code, whatever it made of it."""
        about_code = (e.path and not _BEFORE_COMPILING.match(e.code) for e in self.errors)
        return self.exit_code == 0 or (self.exit_code is not None and any(about_code))


def count_passed(lines: Sequence[str]) -> int | None:
    """From a runner's summary. Jest and Vitest count files first, so the largest figure holds."""
    counts = [int(found[found.lastindex or 0]) for line in lines if (found := _PASSED.search(line))]
    if not counts and any(map(_NO_TESTS.search, lines)):
        return 0
    return max(counts, default=None)
