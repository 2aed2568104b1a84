"""Microsoft's KQL analyser, which rejects much that the logs stand-in lets through."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.tools import program, tool


def diagnostics(queries, tables):
    """A list of findings for each query."""
    done = subprocess.run(
        [program("node"), Path(__file__).with_suffix(".js")],
        input=json.dumps({"tables": tables, "queries": queries}),
        env={**os.environ, "NODE_PATH": str(tool("kusto") / "node_modules")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
