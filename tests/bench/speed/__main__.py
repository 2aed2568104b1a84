"""python -m tests.bench.speed [PART]... [--runs N]"""

import argparse
import os
import platform
import sys
from functools import partial

import tests.conftest  # noqa: F401 (it clears the machine's credentials from the environment)
from tests.bench.speed.batch import measure_batch, measure_queues
from tests.bench.speed.scale import measure_export, measure_ledger, measure_repository


def main():
    parser = argparse.ArgumentParser(description="Measure speed and scale against their targets.")
    parser.add_argument("parts", nargs="*", help="batch, queues, repository, export or ledger")
    parser.add_argument("--runs", type=int, default=3, help="of the batch")
    options = parser.parse_args()
    parts = {
        "batch": partial(measure_batch, options.runs),
        "queues": measure_queues,
        "repository": measure_repository,
        "export": measure_export,
        "ledger": measure_ledger,
    }
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {', '.join(unknown)}")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}\n")
    print("| | Measured | Target | | Load |\n| --- | --- | --- | --- | --- |")
    missed = False
    for name in options.parts or parts:
        for figure in parts[name]():
            print(figure, flush=True)
            missed |= figure.met is False
    sys.exit(missed)


if __name__ == "__main__":
    main()
