"""For each compiler, a real crash and a fix for it that is first given without its import."""

from dataclasses import dataclass
from functools import cache

from tests.bench.evaluation.case import read_case
from tests.bench.evaluation.runtimes import PROJECT_FILES
from tests.bench.evaluation.trial import trace_of
from tests.samples.answers import edit, fix, incidents_of, new_import

SCHEDULE_TEST = """\
from datetime import date

from billing.schedule import add_months


def test_a_year_ends():
    assert add_months(date(2024, 12, 5), 1) == date(2025, 1, 5)
"""


@dataclass(frozen=True)
class Slip:
    name: str
    """Of a case of the evaluation, whose hidden test then says whether the fix works."""
    path: str
    original: str
    replacement: str
    statement: str
    """The import that the replacement needs."""
    complaint: str
    """What the tool says without it."""
    first_statement: str | None = None
    """A wrong import, where a static check would notice that there is none."""

    @property
    def case(self):
        return read_case(self.name)

    @property
    def files(self):
        python = self.case.language == "python"
        tests = {"tests/test_schedule.py": SCHEDULE_TEST} if python else {}
        return PROJECT_FILES[self.case.language] | self.case.files | tests

    @property
    def trace(self):
        return _trace(self.name)

    def answer(self, prompt, statement):
        edits = [edit(prompt, self.path, self.original, self.replacement)]
        if statement:
            edits.append(new_import(prompt, self.path, statement))
        (fingerprint,) = incidents_of(prompt).values()
        return {"fixes": [fix(fingerprint, edits)]}

    def model(self, *statements):
        """Gives the fix with each import in turn; by default, the slip and then the right one."""
        left = iter(statements or (self.first_statement, self.statement))
        return lambda call: self.answer(call.prompt, next(left))


@cache
def _trace(name):
    return trace_of(read_case(name))


def diagnostics_in(prompt):
    """Each with its further lines."""
    return prompt.partition("\ndiagnostic: ")[2].partition("</data-")[0]


SLIPS = {
    "dotnet": Slip(
        "csharp-dispatch",
        "Delivery/Fleet.cs",
        ".First();",
        ".ToImmutableList().FirstOrDefault();",
        "using System.Collections.Immutable;",
        "CS1061",
    ),
    "javac": Slip(
        "java-contacts",
        "src/com/crm/ContactImport.java",
        'line.split(";")',
        'Pattern.compile(";").split(line, -1)',
        "import java.util.regex.Pattern;",
        "cannot find symbol",
    ),
    "tsc": Slip(
        "typescript-parcels",
        "src/messages.ts",
        "TEMPLATES[status]",
        "TEMPLATES[fromCarrier(status) ?? status]",
        'import { fromCarrier } from "./status";',
        "TS1361",
        first_statement='import type { fromCarrier } from "./status";',
    ),
    "pytest": Slip(
        "python-renewals",
        "billing/schedule.py",
        "month=month + 1)",
        "month=month + 1, day=min(day.day, monthrange(day.year + years, month + 1)[1]))",
        "from calendar import monthrange",
        "ImportError",
        first_statement="from datetime import monthrange",
    ),
}
