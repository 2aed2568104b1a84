"""A wheel and a git URL each install outside the checkout and run the demo.

The new environment borrows the dependencies of this one, so nothing is downloaded.
"""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.git import git, make_repository

ROOT = Path(__file__).parents[2]
PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir")
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation")
PRINT_HOMES = "import cli, phases, shared; print(*cli.__path__, *phases.__path__, *shared.__path__)"


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it would be committed now."""
    paths = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    files = {path: (ROOT / path).read_bytes() for path in paths if (ROOT / path).is_file()}
    return make_repository(tmp_path_factory.mktemp("source"), files)


def wheel(repository, folder):
    run(sys.executable, *PIP, "wheel", *OFFLINE, repository, folder=folder)
    (file,) = folder.glob("tracemend-*.whl")
    return file


def git_url(repository, _):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installation_runs_the_demo(source, repository, tmp_path):
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    python, (packages,) = home / "bin/python", home.glob("lib/*/site-packages")
    # A folder that is named in a .pth file has its own .pth files ignored, so the editable
    # installation of the checkout is not borrowed.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    install = (*PIP, "install", *OFFLINE, "--ignore-installed", "--no-compile")
    run(python, *install, source(repository, tmp_path), folder=tmp_path)
    homes = run(python, "-c", PRINT_HOMES, folder=tmp_path)
    printed = run(home / "bin/tracemend", "demo", "--keep", "demo", folder=tmp_path)

    assert homes.split() == [str(packages / name) for name in ("cli", "phases", "shared")]
    assert "bundled, model-written reply" in printed
    branches = git(tmp_path / "demo/bookshop", "branch", "--list", "tracemend/*")
    assert len(branches.split()) == 3
