"""Input past a limit is refused under a cap on memory and time, and the manual states each limit.

Exports and traces are tried in the same way in phases/collect/telemetry/test_hostile_input.py.
"""

import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from phases.analyze.model.files import read_reply_file
from phases.analyze.reply import Unreadable, read_answer
from phases.collect.ci.failures import job_diagnostics
from phases.collect.intake.alerts import parse_alert
from phases.collect.intake.sweeps import parse_sweep
from shared import input_limits as limits
from shared.checks.assess import assess
from shared.code.regions import find_regions
from shared.code.source import why_unreadable
from shared.contracts.context import RegressionSlot
from shared.contracts.reply import Reply
from shared.diagnostics.paths import RepositoryPaths
from shared.faults import BadInput
from shared.repository.protocol import CiOutput
from shared.secrets.masks import mask
from shared.secrets.redact import redact
from shared.settings.load import load_settings
from tests.support.command import tracemend
from tests.support.edits import context_of, fix_of

UNITS = {"KB": limits.KB, "MB": limits.MB}
JAVA = b"class A {\n  int f(int a) {\n    return a;\n  }\n}\n"


def test_the_manual_states_every_limit(pytestconfig):
    page = (pytestconfig.rootpath / "docs/security.md").read_text()
    rows = re.findall(r"^\| `([A-Z_]+)` \|[^|]+\| ([\d,]+) ?(\w*)", page, re.MULTILINE)
    stated = {name: int(n.replace(",", "")) * UNITS.get(unit, 1) for name, n, unit in rows}
    names = {name for name in vars(limits) if name.isupper()} - UNITS.keys()
    assert stated == {name: getattr(limits, name) for name in names}


def try_files(huge):
    with pytest.raises(BadInput, match="over the limit"):
        load_settings(huge)
    with pytest.raises(BadInput, match="over the limit of 1 MB"):
        read_reply_file(huge)
    done = tracemend("regions", huge)
    assert (done.code, "4 MB" in done.err) == (2, True)
    assert "3,000" in why_unreadable(b"\n#" * (limits.COMMENT_RUN_LINES + 1))


def try_messages():
    for parse, most in ((parse_sweep, limits.MESSAGE_BYTES), (parse_alert, limits.ALERT_BYTES)):
        with pytest.raises(BadInput, match="over the limit"):
            parse(b" " * (most + 1))
        with pytest.raises(BadInput, match="JSON"):
            parse(b"[" * most)
    for piece in ('{"a":[', '{"', "{ "):
        with pytest.raises(Unreadable):
            read_answer(piece * (limits.REPLY_BYTES // len(piece)), Reply)


def try_fixes():
    """Unclosed `a<a<a<` takes Java's parser gigabytes at 32 KB."""
    region = find_regions("A.java", JAVA)[-1]
    context = context_of({"A.java": JAVA}, [region], 3)
    for edits, cause in (
        ([(region, "return a", "a<" * 30_000)], "3,000 opening brackets"),
        ([(region, "return a", "a," * 400_000)], "64 KB"),
        ([(region, "return a", "return -a")] * (limits.FIX_EDITS + 1), "100 edits"),
    ):
        assert cause in assess(context, fix_of(*edits)).checked.checks[0].detail
    at_limit = fix_of((region, "return a", "a<" * limits.FIX_ADDED_BRACKETS))
    assert assess(context, at_limit).checked.checks[0].name == "syntax"
    slot = RegressionSlot(path="ATests.java", pattern_path="BTests.java", pattern="")
    context = context.but(incidents=(context.incidents[0].but(regression_slot=slot),))
    fix = fix_of((region, "return a", "return -a")).but(regression_test="a<" * 30_000)
    assert "opening brackets" in assess(context, fix).checked.notes[-1]


def try_repetition():
    """At this size, anything quadratic runs into the cap."""
    for piece in ("a", "1.", "a@", " ", 'password="', "://a:", "BEGIN PRIVATE KEY\n", "\x1b]"):
        text = piece * (200_000 // len(piece))
        assert redact(text) and mask(text.encode())
        job_diagnostics(CiOutput((), text), RepositoryPaths(["a.py"]))


def try_all(huge):
    resource.setrlimit(resource.RLIMIT_AS, (768 * limits.MB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    try_files(Path(huge))
    try_messages()
    try_fixes()
    try_repetition()


def test_limits_hold_under_a_cap_on_memory_and_processor_time(pytestconfig, tmp_path):
    huge = tmp_path / "huge.py"
    with huge.open("wb") as file:
        file.truncate(2048 * limits.MB)
    script = f"import runpy; runpy.run_path({__file__!r})['try_all']({str(huge)!r})"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
