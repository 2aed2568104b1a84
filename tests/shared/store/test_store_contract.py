"""What every store promises."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.store.connect import connect_store
from shared.store.sqlite import SqliteStore
from tests.support.azurite import data_account
from tests.support.store import MemoryStore


@pytest.fixture(params=["memory", "sqlite", "blob"])
def store(request, tmp_path):
    if request.param == "blob":
        return connect_store(data_account().storage, pytest.fail)
    return MemoryStore() if request.param == "memory" else SqliteStore(tmp_path / "new/state.db")


def test_bytes_come_back_exactly_and_only_from_their_container(store):
    assert store.read("ledger", "a/b.json") is None
    for key, data in {"a/b.json": bytes(range(256)), "empty": b"", "é ?#%.json": b"x"}.items():
        assert store.write("ledger", key, data)
        assert store.read("ledger", key).data == data
        assert store.read("fixes", key) is None


def test_a_write_needs_the_present_etag(store):
    assert store.write("ledger", "head", b"1")
    assert not store.write("ledger", "head", b"created twice")
    first = store.read("ledger", "head")
    assert store.write("ledger", "head", b"1", first.etag)
    assert not store.write("ledger", "head", b"stale", first.etag)
    assert not store.write("ledger", "absent", b"replaces nothing", first.etag)
    assert store.read("ledger", "head").data == b"1"
    assert store.read("ledger", "absent") is None


def test_keys_are_sorted_and_a_prefix_is_plain_text(store):
    assert list(store.keys("contexts")) == []
    for key in ("b/2", "a_c", "abc", "B/3", "b/1"):
        store.write("contexts", key, b"x")
    store.write("fixes", "b/0", b"x")
    assert list(store.keys("contexts")) == ["B/3", "a_c", "abc", "b/1", "b/2"]
    assert list(store.keys("contexts", "b/")) == ["b/1", "b/2"]
    assert list(store.keys("contexts", "a_")) == ["a_c"]


def test_one_of_many_racing_threads_wins(store):
    with ThreadPoolExecutor(8) as pool:
        created = list(pool.map(lambda n: store.write("ledger", "k", b"%d" % n), range(8)))
        etag = store.read("ledger", "k").etag
        replaced = list(pool.map(lambda n: store.write("ledger", "k", b"%d" % n, etag), range(8)))
    assert [one for one in created if one] == [etag]
    last = store.read("ledger", "k")
    assert [one for one in replaced if one] == [last.etag]
    assert last.data == b"%d" % replaced.index(last.etag)
