"""Runs one tracemend command after its imports, and says on the last line what it took."""

import os
import sys
import time

from cli.main import build_app, main
from tests.bench.speed.memory import peak_megabytes

if __name__ == "__main__":
    import github  # noqa: F401

    import shared.store.blob  # noqa: F401

    build_app(sys.argv[1])
    start, cpu = time.monotonic(), sum(os.times()[:4])
    try:
        main(sys.argv[1:])
    finally:
        took = time.monotonic() - start, sum(os.times()[:4]) - cpu, peak_megabytes()
        print(*took, file=sys.stderr)
