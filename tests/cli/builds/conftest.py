import os
import sys
from pathlib import Path

import pytest

from cli.builds import sandbox
from tests.support.tools import tool, unavailable


@pytest.fixture(autouse=True)
def python_with_pytest(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


@pytest.fixture
def confined(monkeypatch):
    programs = tool("bubblewrap") / "env/bin"
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{programs}")
    if not sandbox.bubblewrap():
        unavailable("bubblewrap may not create namespaces on this machine")


@pytest.fixture
def unconfined(monkeypatch):
    monkeypatch.setattr(sandbox, "bubblewrap", lambda: None)


@pytest.fixture(params=["confined", "unconfined"])
def either_way(request):
    request.getfixturevalue(request.param)
