"""A large repository, export and ledger, each beside one of a tenth the size."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from shared.clock import system_clock
from tests.bench.speed.figures import Figure
from tests.bench.speed.rig import open_rig
from tests.bench.speed.service import BUGS, service_files
from tests.support.exports import NOON, exception_row, portal_csv
from tests.support.git import git, make_repository
from tests.support.ledgers import TEXTS, fill_ledger
from tests.support.shop import crash

MEGABYTES, GROWTH = 512, 12
RARE_INCIDENTS = 500
"""Enough for a sweep to touch most pages of the ledger."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure_repository(files=100_000):
    local, hosted = [], []
    for size in (files // 10, files):
        with tempfile.TemporaryDirectory() as scratch, open_rig() as rig:
            folder, traces = _large_repository(Path(scratch, "code"), size), Path(scratch, "traces")
            traces.write_text("\n".join(bug.trace() for bug in BUGS))
            local.append(_collect(traces, folder)[0])
            github = {"GITHUB_API_URL": rig.github.url, "GITHUB_TOKEN": rig.github.token()}
            cost, _ = _collect(traces, rig.github.host("acme/large", folder).spec, github)
            # These requests come one at a time, so the stand-in's lateness can be taken out.
            late = sum(exchange.overrun for exchange in rig.network.exchanges)
            hosted.append(Cost(cost.seconds - late, cost.cpu_seconds, cost.megabytes))
    yield _compared(f"`collect`, {files:,} files, local", *local)
    yield _compared(f"`collect`, {files:,} files, GitHub", *hosted)


def measure_export(rows=100_000):
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, export = (
            make_repository(Path(scratch, "code"), service_files("")),
            Path(scratch, "e.csv"),
        )
        for size in (rows // 10, rows):
            export.write_bytes(portal_csv(_rows(size)))
            cost, context = _collect(export, folder)
            assert sum(incident["count"] for incident in context["incidents"]) == size
            costs.append(cost)
        yield _compared(f"`collect`, {rows:,} rows ({export.stat().st_size >> 20} MB)", *costs)


def measure_ledger(incidents=50_000):
    costs = {"A sweep": [], "`status`": [], "`report`": []}
    for size in (incidents // 10, incidents):
        with tempfile.TemporaryDirectory() as scratch, open_rig() as rig:
            fill_ledger(rig.store, size, system_clock() - timedelta(hours=1))
            where = rig.distant_account.connection_string
            storage, page = {"TRACEMEND_STORAGE__CONNECTION_STRING": where}, Path(scratch, "page")
            cost, status = _command(["status"], storage)
            assert len(status["incidents"]) == size
            costs["`status`"].append(cost)
            cost, report = _command(["report", "--output", page], storage)
            assert report["funnel"][0]["incidents"] == size
            costs["`report`"].append(cost)
            kilobytes = page.stat().st_size >> 10
            costs["A sweep"].append(_sweep(rig, TEXTS["target"]))
    for name, pair in costs.items():
        yield _compared(f"{name}, {incidents:,} incidents", *pair)
    yield Figure("The report's page", f"{kilobytes} KB")


def _sweep(rig, name):
    rig.start_apps(["warm-up", name])
    rig.break_service("warm-up")
    rig.alert("warm-up", ["collect"])
    rig.break_service(name)
    for number in range(RARE_INCIDENTS):
        function = "rare_" + "".join(chr(ord("g") + int(digit)) for digit in str(number))
        rig.logs.add_exception(crash(function), at=system_clock() - timedelta(minutes=2), role=name)
    run = rig.alert(name, ["collect"])
    assert any("/analyze/messages" in exchange.request for exchange in run.of("queue"))
    return Cost(run.seconds - run.lateness, run.cpu_seconds, rig.apps["collect"].peak_megabytes())


def _large_repository(folder, size):
    """The service, and small files in a thousand folders, many of them with one name."""
    files = service_files("")
    make_repository(folder, files)
    lines = [
        "commit refs/heads/main\ncommitter A <a@example.com> 1700000000 +0000\ndata 4\nMore",
        f"from {git(folder, 'rev-parse', 'HEAD')}",
    ]
    for number in range(size - len(files)):
        name = "utils" if number < 1000 else f"module_{number}"
        path, text = f"apps/app_{number % 50}/part_{number % 1000}/{name}.py", f"N = {number}\n"
        lines.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}")
    command = ["git", "-C", folder, "fast-import", "--quiet"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)
    return folder


def _rows(number):
    """No two have the same text, as their messages hold a number."""
    traces = [bug.trace().rstrip() for bug in BUGS]
    return [
        exception_row(
            f"{traces[row % len(traces)]} (order {row})",
            at=NOON + timedelta(seconds=row),
            user=f"user-{row % 5000}",
        )
        for row in range(number)
    ]


def _collect(file, repository, environment=None):
    with tempfile.TemporaryDirectory() as state:
        arguments = ["collect", "--from", file, "--repo", repository, "--state", state]
        cost, context = _command(arguments, environment or {})
    assert len(context["incidents"]) == len(BUGS), context["skipped"]
    return cost, context


def _command(arguments, environment):
    command = [sys.executable, "-m", "tests.bench.speed.child", *map(str, arguments), "--json"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Cost(*map(float, done.stderr.splitlines()[-1].split())), json.loads(done.stdout)


def _compared(name, small, large):
    wall, cpu = large.seconds / small.seconds, large.cpu_seconds / small.cpu_seconds
    return Figure(
        name,
        f"{large.megabytes:.0f} MB; {large.seconds:.1f} s, {wall:.1f} times a tenth's; "
        f"CPU {large.cpu_seconds:.1f} s, {cpu:.1f} times",
        f"{MEGABYTES} MB; {GROWTH} times",
        large.megabytes < MEGABYTES and max(wall, cpu) <= GROWTH,
    )
