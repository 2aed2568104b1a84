"""Each fix here is a script that the build command runs."""

import fcntl
import socket

import pytest

from cli.builds.scratch import Scratch
from cli.builds.sources import WorkingTree
from shared.faults import BadInput
from tests.support.builds import Verifying, check, places, results
from tests.support.git import make_repository, write_files

RUN = "python app.py"


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"app.py": "", "data.txt": "as committed"})


def test_only_listed_variables_reach_a_build(shop, monkeypatch, either_way):
    for name in ("ANTHROPIC_API_KEY", "MY_OWN_NAME", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "dummy-value")
    with Verifying(shop, "build", build_command=RUN) as verify:
        checked = verify({"app.py": "import os\nassert 'dummy-value' not in os.environ.values()"})
    assert checked.proof == "build"


@pytest.mark.parametrize(("mode", "result"), [("confined", "failed"), ("unconfined", "passed")])
def test_bubblewrap_hides_the_home_folder_the_checkout_and_the_network(
    shop, tmp_path, monkeypatch, request, mode, result
):
    request.getfixturevalue(mode)
    home = tmp_path / "home"
    write_files(home, {".netrc": "dummy", "bin/tool": ""})
    write_files(shop, {".env": "dummy"})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Verifying(shop, "build", build_command=RUN) as verify,
    ):
        scripts = [
            f"open({str(home / '.netrc')!r})",
            f"open({str(shop / '.env')!r})",
            f"import socket\nport = {server.getsockname()[1]}\n"
            "socket.create_connection(('localhost', port))",
        ]
        assert [results(verify({"app.py": one}))["build"] for one in scripts] == [result] * 3


def test_bubblewrap_shows_installed_packages_but_does_not_let_them_be_written(
    shop, tmp_path, monkeypatch, confined
):
    file = tmp_path / "tools/bin/data"
    write_files(tmp_path, {"tools/bin/data": "intact"})
    monkeypatch.setenv("PATH", str(file.parent), prepend=":")
    with Verifying(shop, "build", build_command=RUN) as verify:
        assert verify({"app.py": f"open({str(file)!r})"}).passed
        assert not verify({"app.py": f"open({str(file)!r}, 'w')"}).passed


def test_a_timeout_ends_every_process(shop, tmp_path, unconfined):
    lock = tmp_path / "lock"
    script = f"""import fcntl, os, time
held = open({str(lock)!r}, "w")
fcntl.flock(held, fcntl.LOCK_EX)
if os.fork() == 0:
    os.setsid()
time.sleep(60)
"""
    with Verifying(shop, "build", build_command=RUN, timeout_seconds=3) as verify:
        assert places(verify({"app.py": script})) == [(None, None, "timeout")]
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_one_fix_leaves_nothing_for_the_next(shop):
    spoil = "open('data.txt', 'w').write('spoilt'); open('left', 'w')"
    look = (
        "import os\nassert open('data.txt').read() == 'as committed' and not os.path.exists('left')"
    )
    with Verifying(shop, "build", build_command=RUN) as verify:
        assert [verify({"app.py": one}).proof for one in (spoil, look)] == ["build", "build"]


def test_the_baseline_runs_once_and_a_held_fix_never(shop, tmp_path, unconfined):
    log = tmp_path / "log"
    with Verifying(shop, "tests", test_command=f"echo run:$(cat app.py) >> '{log}'") as verify:
        verify({"app.py": "1"})
        verify({"app.py": "2"})
        held = verify({"app.py": "3"}, holds=("it launches a process",))
    assert log.read_text().split() == ["run:", "run:1", "run:2"]
    assert results(held) == {"build": "not_run"}


def test_a_command_that_fails_without_the_fix_is_not_run(shop):
    with Verifying(shop, "tests", build_command="no-such-tool", test_command="exit 3") as verify:
        checked = verify({"app.py": "1"})
    assert results(checked) == {"build": "not_run", "tests": "not_run"}
    assert "no-such-tool" in check(checked, "build").detail


def test_nothing_is_written_through_a_link_that_leads_out(shop, tmp_path):
    scratch = Scratch(tmp_path / "scratch", WorkingTree(shop))
    (scratch.tree / "src").symlink_to(shop)
    with pytest.raises(BadInput, match="leads out"):
        scratch.write({"src/app.py": b"spoilt"})
    assert (shop / "app.py").read_text() == ""
