"""Time and memory of locating ten incidents and building their context in a large tree.

python -m tests.bench.context_scale [FILES...]
"""

import resource
import subprocess
import sys
import tempfile
import time

from phases.collect.context.build import build_context
from phases.collect.resolve.locate import locate
from shared.settings.schema import CollectSettings
from tests.support.crashes import codebase_of, incident_of, python_trace
from tests.support.git import git

CODE = "from .models import find\n\n\ndef total(sku):\n    return find(sku).price\n"
NAMES = ("__init__", "models", "views", "tests/test_views")


def paths_of(size):
    """A few file names in very many folders: the hardest shape for matching by suffix."""
    return [f"apps/g{n // 400}/p{n // 4}/{NAMES[n % 4]}.py" for n in range(size)]


def make_tree(folder, paths):
    git(folder, "init", "-q", "--bare", "-b", "main")
    text = f"{CODE}\n\ndef test_total():\n    pass\n"
    stream = f"blob\nmark :1\ndata {len(text)}\n{text}\n"
    stream += "commit refs/heads/main\ncommitter Developer <d@example.com> 0 +0000\ndata 0\n"
    stream += "".join(f"M 100644 :1 {path}\n" for path in paths)
    subprocess.run(
        ["git", "-C", folder, "fast-import", "--quiet"], input=stream.encode(), check=True
    )


def measure(size):
    paths = paths_of(size)
    failing = [path for path in paths if path.endswith("/views.py")][:: size // 40]
    incidents = [incident_of(python_trace((f"/srv/{path}", 5, "total"))) for path in failing]
    with tempfile.TemporaryDirectory() as folder:
        make_tree(folder, paths)
        codebase = codebase_of(folder, exclude=("*.secret", "private/"))
        start = time.process_time()
        context = build_context(codebase, locate(codebase, incidents), CollectSettings())
        seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{size} files: {len(context.incidents)} incidents, {seconds:.2f} s of processor time,"
        f" peak {megabytes:.0f} MB, requests {dict(codebase.repository.calls)}"
    )


if __name__ == "__main__":
    for argument in sys.argv[1:] or (10_000, 100_000):
        measure(int(argument))
