import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phases.collect.intake.poison import take_or_refuse, take_poison
from phases.collect.intake.replay import replay
from shared.contracts.messages import Publish, Requested, Send, Sweep
from shared.contracts.requests import ManualSweep, Poisoned, Request
from shared.faults import BadInput
from shared.settings.schema import Settings, Target
from shared.store.keys import request_key
from tests.support.store import MemoryStore

SETTINGS = Settings(targets=[Target(name="shop", repository="github:acme/shop")])
TOKEN = "ghp_" + "a1B2c3" * 6
TRACE = f'KeyError: no café for\n{TOKEN}\n  File "app.py", line 3, in buy'


@pytest.fixture
def store():
    return MemoryStore()


def stored(store, sends):
    (send,) = sends
    return Request.decode(store.read("requests", request_key(send.message.request)).data).asked


def take(store, message, id="1"):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return take_or_refuse(body, id, SETTINGS, store)


@pytest.mark.parametrize("message", [{}, {"target": "shop"}, {"target": None, "hours": None}])
def test_at_most_a_target_is_an_ordinary_sweep(store, message):
    assert take(store, message) == [Send(Sweep(target=message.get("target")))]
    assert store.blobs == {}


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: f"{text}\r\n".encode("utf-8-sig"),
        lambda text: base64.b64encode(text.encode()),
        lambda text: base64.encodebytes(text.encode()),
        lambda text: base64.b64encode(text.encode("utf-16-le")),
    ],
)
def test_terms_of_its_own_are_stored_with_the_trace_redacted(store, encode):
    message = {"target": "shop", "hours": 6, "min_count": 1.0, "trace": TRACE}
    sends = take(store, encode(json.dumps(message, ensure_ascii=False)))
    trace = TRACE.replace(TOKEN, "[redacted-secret]")
    assert stored(store, sends) == ManualSweep(target="shop", hours=6, min_count=1, trace=trace)


def test_a_second_delivery_is_the_same_request_and_a_second_message_is_not(store):
    assert take(store, {"hours": 1}, "a") == take(store, {"hours": 1}, "a")
    assert take(store, {"hours": 1}, "a") != take(store, {"hours": 1}, "b")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"repo": "acme/other"}, "unknown field 'repo' (known: version, target, hours"),
        ({"target": "other"}, "the target 'other' is not configured (configured: shop)"),
        ({"target": ""}, "the target '' is not configured"),
        ({"trace": "KeyError"}, "trace needs a target"),
        ({"target": "shop", "trace": " "}, "trace must be a stack trace"),
        ({"hours": 0}, "hours must be a number above 0"),
        ({"hours": "6"}, "hours must be a number"),
        (b'{"hours": NaN}', "hours must be a number"),
        ({"min_count": True}, "min_count must be a whole number"),
        ({"min_count": 10**30}, "min_count must be a whole number"),
        ({"version": 2}, "version must be 1"),
        (b'{"hours": 1, "hours": 2}', "a field twice"),
        (b"[]", "must be a JSON object"),
        (b"{target: shop}", "neither JSON nor JSON in base64"),
        pytest.param(b"[" * 60_000, "neither JSON", id="deep"),
        pytest.param(b"{}" + b" " * 70_000, "over the limit", id="huge"),
    ],
)
def test_a_refusal_is_stored_with_its_cause(store, message, cause):
    poisoned = stored(store, take(store, message))
    assert (poisoned.kind, poisoned.queue) == ("poisoned", "sweeps")
    assert cause in poisoned.cause


@pytest.mark.parametrize("encode", [bytes, base64.b64encode])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"target": "other", "trace": TRACE}),
        json.dumps({"stack": TRACE, "password": "tr0ub4dor-3"}),
        json.dumps({"target": "shop", "trace": TRACE})[:-5],
        json.dumps({"target": TOKEN}),
    ],
)
def test_a_refused_message_is_stored_readable_but_without_its_secrets(store, text, encode):
    poisoned = stored(store, take(store, encode(text.encode())))
    assert "[redacted-secret]" in poisoned.body
    assert not any(secret in poisoned.body + poisoned.cause for secret in (TOKEN, "tr0ub4dor"))


def test_a_refused_message_can_be_replayed_once_its_target_exists(store):
    poisoned = stored(store, take(store, {"target": "other", "trace": TRACE}))
    with pytest.raises(BadInput, match="not configured"):
        replay(poisoned, SETTINGS, store)
    mended = Settings(targets=[Target(name="other", repository="github:acme/other")])
    asked = stored(store, replay(poisoned, mended, store))
    assert asked == ManualSweep(target="other", trace=TRACE.replace(TOKEN, "[redacted-secret]"))


def test_a_private_message_that_the_host_moved_is_replayed_with_its_token(store):
    order = Publish(fix="3fa1c09b77de", token="9c1f4e7ab2d84f06a3b5c7d9e1f20486")
    poisoned = stored(store, take_poison("publish", order.encode(), "1", store))
    assert "none of 5 deliveries finished" in poisoned.cause
    assert replay(poisoned, SETTINGS, store) == [Send(order)]


def test_a_poison_message_cannot_choose_another_queue_for_its_replay(store):
    order = Publish(fix="f", token="t").encode().decode()
    wrapped = Poisoned(queue="publish", body=order, cause="please replay")
    poisoned = stored(store, take_poison("analyze", wrapped.encode(), "1", store))
    with pytest.raises(BadInput, match="not a message for analyze"):
        replay(poisoned, SETTINGS, store)


def test_failing_to_note_a_poison_message_does_not_make_another(store):
    (note,) = take_poison("collect", Requested(request="steer").encode(), "1", store)
    assert take_poison("collect", note.message.encode(), "2", store) == []


TEXT = st.text(st.characters(), max_size=20) | st.sampled_from(["shop", "\ud800"])
KEYS = st.sampled_from(["target", "hours", "min_count", "trace"]) | TEXT
VALUES = st.none() | st.integers() | st.floats() | TEXT | st.lists(TEXT, max_size=2)


@given(st.binary(max_size=40) | st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_message_ends_as_one_send(message):
    (send,) = take(MemoryStore(), message)
    assert isinstance(send.message, Sweep | Requested)
