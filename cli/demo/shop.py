"""The bundled app as a git repository and as a running server."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from shared.faults import BadInput, ServiceFault

APP = Path(__file__).parent / "app"
# With a key, the server runs code that the model wrote, so it gets no other variable.
_KEPT_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH")


def make_repository(folder: Path) -> None:
    if not shutil.which("git"):
        raise BadInput("the demo needs git on PATH")
    shutil.copytree(APP, folder, ignore=shutil.ignore_patterns("__pycache__"))
    own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    own |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = [
        "git",
        "-C",
        str(folder),
        "-c",
        "user.name=Bookshop",
        "-c",
        "user.email=shop@example.com",
    ]
    for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Open the bookshop"]):
        subprocess.run([*git, *step], env=own, check=True, capture_output=True)


@contextmanager
def serving(folder: Path, log: Path) -> Iterator[int]:
    """Gives the server's port. Its tracebacks go to `log`."""
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    with (
        log.open("ab") as errors,
        subprocess.Popen(
            [sys.executable, "-B", "server.py"],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as server,
    ):
        try:
            port = server.stdout.readline() if server.stdout else b""
            if not port.strip().isdigit():
                raise ServiceFault(f"the demo's app did not start:\n{log.read_text()[-2000:]}")
            yield int(port)
        finally:
            server.kill()


def get(port: int, path: str) -> tuple[int, str]:
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
