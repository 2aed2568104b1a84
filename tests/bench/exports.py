"""Time and memory for reading large exports: `python -m tests.bench.exports [ROWS]`."""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from phases.collect.telemetry.files import FileTelemetry
from tests.support import exports, traces

BUGS = 200
LIBRARY_FRAMES = 20


def stack(bug, message):
    """A quarter each of .NET as `parsedStack`, and of Python, Java and Node as `rawStack`."""
    name, depth = f"step{bug}", range(LIBRARY_FRAMES)
    if bug % 4 == 0:
        details = traces.dotnet_parsed(name, message)
        host = details[0]["parsedStack"]
        host += [{**host[0], "method": f"Microsoft.AspNetCore.Layer{n}.Invoke"} for n in depth]
        return details
    if bug % 4 == 1:
        frame = '  File "/venv/site-packages/flask/app.py", line {0}, in layer{0}\n    return f()\n'
        frames = "".join(frame.format(n) for n in depth)
        return traces.python(name, message).replace("last):\n", f"last):\n{frames}")
    if bug % 4 == 2:
        frames = "".join(f"\tat org.apache.catalina.Layer{n}.invoke(L.java:{n})\n" for n in depth)
        return traces.java(name, message).replace("Caused by", f"{frames}Caused by")
    frames = "".join(f"    at next (/app/node_modules/express/lib/layer.js:{n}:5)\n" for n in depth)
    return traces.node(name, message) + frames


def rows(count):
    """No two rows have the same message, time or user."""
    chance = random.Random(1)
    for n in range(count):
        trace = stack(chance.randrange(BUGS), f"No price for order {n}")
        at = exports.NOON + timedelta(seconds=n)
        yield exports.exception_row(trace, at=at, user=f"user{n}", version=f"1.{n % 5}")


def write_csv(file, count):
    writer = csv.writer(file)
    writer.writerow(exports.CLASSIC_NAMES)
    for row in rows(count):
        writer.writerow([exports.portal_time(row.pop("TimeGenerated")), *row.values()])


def write_json(file, count):
    for n, row in enumerate(rows(count)):
        file.write(("," if n else "[") + json.dumps(row, indent=2, default=exports.iso))
    file.write("]")


def write_json_lines(file, count):
    file.writelines(exports.json_lines([row]).decode() for row in rows(count))


def read(path):
    start = time.process_time()
    # Held whole, as standard input has to be: the worst case for memory.
    incidents = FileTelemetry(Path(path).read_bytes(), None, path).read(None).incidents
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([time.process_time() - start, peak, [i.count for i in incidents]]))


def measure(write, count):
    with tempfile.NamedTemporaryFile("w", newline="") as file:
        write(file, count)
        file.flush()
        code = f"from tests.bench.exports import read; read({file.name!r})"
        seconds, peak, counts = json.loads(subprocess.check_output([sys.executable, "-c", code]))
        assert (len(counts), sum(counts)) == (BUGS, count)
        return Path(file.name).stat().st_size / 2**20, seconds, peak


def main(count):
    print("| Format | File | Time, a tenth of the rows | Time | Ratio | Peak memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, write in (("CSV", write_csv), ("JSON", write_json), ("JSON Lines", write_json_lines)):
        _, tenth, _ = measure(write, count // 10)
        size, whole, peak = measure(write, count)
        times = f"{tenth:.1f} s | {whole:.1f} s | {whole / tenth:.1f}"
        print(f"| {name} | {size:.0f} MB | {times} | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
