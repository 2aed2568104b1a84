import subprocess
import sys

import pytest

from shared.faults import ServiceFault
from shared.store.sqlite import SqliteStore

COUNT_TO_20 = """
import sys
from shared.store.sqlite import SqliteStore
store, added = SqliteStore(sys.argv[1]), 0
while added < 20:
    blob = store.read("ledger", "n")
    etag = store.write("ledger", "n", (blob.data if blob else b"") + b"x", blob and blob.etag)
    added += etag is not None
"""


def test_processes_that_start_together_lose_no_update(tmp_path):
    path = tmp_path / "state/state.db"
    workers = [subprocess.Popen([sys.executable, "-c", COUNT_TO_20, path]) for _ in range(3)]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    assert len(SqliteStore(path).read("ledger", "n").data) == 60


def test_reading_creates_nothing(tmp_path):
    store = SqliteStore(tmp_path / "state/state.db")
    assert store.read("ledger", "head") is None
    assert list(store.keys("ledger")) == []
    assert list(tmp_path.iterdir()) == []


def test_a_file_of_another_kind_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database " * 20)
    with pytest.raises(ServiceFault, match=r"notes\.txt cannot be used"):
        SqliteStore(path).write("ledger", "head", b"{}")
    assert path.read_text() == "not a database " * 20
