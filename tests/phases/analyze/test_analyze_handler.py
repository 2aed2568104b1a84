import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from phases.analyze.handler import handle
from phases.analyze.services import connect
from shared.contracts.analysis import Analysis
from shared.contracts.messages import Analyze, Analyzed, Send
from shared.faults import ServiceFault
from shared.settings.schema import Settings
from shared.store.keys import analysis_key, context_key, reply_key
from tests.standins.messages import KEY, Answer, MessagesApi, Status
from tests.support.cart import EMPTY, ZONE, cart_context, empty_fix, reply_text, zone_fix
from tests.support.clock import FakeClock
from tests.support.store import MemoryStore

CONTEXT = cart_context()
REPLY = reply_text(empty_fix(CONTEXT), zone_fix(CONTEXT))
START_BY = FakeClock().now + timedelta(minutes=5)
MESSAGE = Analyze(batch="b1", round=0, attempt=1, reserved_usd=1, start_by=START_BY)
DONE = [Send(Analyzed(batch="b1", round=0, attempt=1))]


class FailingStore(MemoryStore):
    """Fails once, at the write whose key holds `fail_at`."""

    fail_at = None
    lands = False

    def write(self, container, key, data, etag=None):
        if not (self.fail_at and self.fail_at in key):
            return super().write(container, key, data, etag)
        self.fail_at = None
        if self.lands:
            super().write(container, key, data, etag)
        raise ServiceFault("the store is down")


@pytest.fixture
def api():
    with MessagesApi() as api:
        yield api


@pytest.fixture
def services(api):
    store = FailingStore()
    store.write("contexts", context_key("b1", 0), CONTEXT.encode())
    return replace(connect(Settings(analyze=api.settings()), store, None), clock=FakeClock())


def analysis_in(services):
    return Analysis.decode(services.store.read("fixes", analysis_key("b1", 0)).data)


def test_a_batch_takes_one_call_however_often_it_is_delivered(api, services):
    api.script(REPLY)

    assert [handle(MESSAGE, services) for _ in range(2)] == [DONE, DONE]

    fixes = analysis_in(services).fixes
    assert [(c.fix.incidents, c.passed) for c in fixes] == [((EMPTY,), True), ((ZONE,), True)]
    assert len(api.calls) == 1


def test_workers_that_race_make_one_call(api, services):
    api.latency = 0.2
    api.script(REPLY)

    with ThreadPoolExecutor(4) as pool:
        sends = list(pool.map(lambda _: handle(MESSAGE, services), range(4)))

    assert len(api.calls) == 1
    assert DONE in sends and all(sent in ([], DONE) for sent in sends)


@pytest.mark.parametrize(("key", "lands"), [("reply", True), ("analysis", False)])
def test_a_saved_reply_is_never_paid_for_again_even_late(api, services, key, lands):
    api.script(REPLY)
    services.store.fail_at, services.store.lands = key, lands
    with pytest.raises(ServiceFault):
        handle(MESSAGE, services)
    services.clock.advance(hours=1)

    [send] = handle(MESSAGE.but(attempt=2), services)

    assert send.message == Analyzed(batch="b1", round=0, attempt=2)
    assert len(api.calls) == 1 and analysis_in(services).attempt == 1


def test_an_attempt_whose_reply_was_lost_is_neither_repeated_nor_called_free(api, services):
    api.script(REPLY, REPLY)
    services.store.fail_at = "reply"
    with pytest.raises(ServiceFault):
        handle(MESSAGE, services)

    assert handle(MESSAGE, services) == []
    services.clock.advance(hours=1)
    assert handle(MESSAGE, services) == []
    assert len(api.calls) == 1


def test_of_two_attempts_the_reply_that_was_saved_first_counts(api, services):
    def overtaken(_call):
        api.respond = lambda _: reply_text(zone_fix(CONTEXT))
        handle(MESSAGE.but(attempt=2), services)
        return REPLY

    api.respond = overtaken

    [send] = handle(MESSAGE, services)

    assert send.message.fault is None and send.message.maybe_charged
    assert (analysis_in(services).attempt, len(analysis_in(services).fixes)) == (2, 1)


def test_a_late_attempt_makes_no_call(api, services):
    services.clock.advance(minutes=6)

    [send] = handle(MESSAGE, services)

    assert "too long" in send.message.fault.cause and not send.message.maybe_charged
    assert api.calls == []


def test_a_missing_context_is_reported(api, services):
    [send] = handle(MESSAGE.but(batch="gone"), services)

    assert "context" in send.message.fault.cause and api.calls == []


@pytest.mark.parametrize(
    ("answer", "maybe_charged"), [(Status(529), False), (Answer(REPLY, mishap="break"), True)]
)
def test_a_fault_is_reported_and_the_next_attempt_may_call(api, services, answer, maybe_charged):
    api.script(answer, REPLY)

    [send] = handle(MESSAGE, services)

    assert send.message.fault and send.message.maybe_charged == maybe_charged
    assert services.store.read("fixes", reply_key("b1", 0)) is None
    assert handle(MESSAGE.but(attempt=2), services)[0].message.fault is None


def test_the_reservation_limits_the_call(api, services):
    api.script(Answer(REPLY, output_tokens=30_000))

    assert handle(MESSAGE.but(reserved_usd=0.1), services) == DONE

    assert analysis_in(services).stop == "cut_off" and api.cost_usd <= 0.1


def test_logs_carry_ids_and_no_source_or_secret(api, services, caplog):
    api.script(REPLY)

    with caplog.at_level(logging.INFO, "tracemend"):
        handle(MESSAGE, services)

    assert "b1" in caplog.text and EMPTY in caplog.text
    assert not any(text in caplog.text for text in ("prices", "division", KEY))
