import orjson
import pytest

from cli.verify import verify
from shared.faults import BadInput
from tests.support.git import commit, git, make_repository, write_files

FILES = {
    "cart.py": "total = 1\n",
    "test_cart.py": "import cart\ndef test_it(): assert cart.total\n",
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop", FILES))
    return tmp_path / "shop"


@pytest.fixture
def report(capfd):
    def run(**options):
        verify(as_json=True, **options)
        return orjson.loads(capfd.readouterr().out)

    return run


def test_uncommitted_changes_are_compared_with_head(shop, report):
    write_files(shop, {"cart.py": "total = 0\n", "new.py": ""})
    found = report()
    assert (found["result"], found["changed"]) == ("failed", ["cart.py", "new.py"])
    assert found["checks"][1]["diagnostics"][0]["path"] == "test_cart.py"


def test_a_deleted_file_is_a_change(shop, report):
    write_files(shop, {"cart.py": None})
    assert report()["result"] == "failed"


def test_a_change_with_a_project_file(shop, report):
    write_files(shop, {"pyproject.toml": "", "cart.py": "total = 2\n"})
    assert report()["result"] == "passed"


def test_a_branch_is_compared_with_where_it_started(shop, report):
    git(shop, "switch", "-qc", "topic")
    commit(shop, {"cart.py": "total = (\n"})
    git(shop, "switch", "-q", "main")
    commit(shop, {"other.py": ""})
    found = report(ref="topic", level="build")
    assert (found["result"], found["changed"]) == ("failed", ["cart.py"])


def test_without_changes_every_failure_counts(tmp_path, monkeypatch, capfd):
    write_files(tmp_path, FILES | {"cart.py": "total = 0\n"})
    monkeypatch.chdir(tmp_path)
    verify()
    shown = capfd.readouterr().out
    assert "passed  build" in shown
    assert "failed  tests" in shown


def test_an_unknown_revision_is_named(shop):
    with pytest.raises(BadInput, match="nowhere is no branch"):
        verify(ref="nowhere")
