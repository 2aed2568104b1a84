"""Each trigger leads to pull requests, and nothing leads to a second."""

import base64
import json
from datetime import timedelta

import pytest

from tests.support.alerts import log_alert
from tests.support.shop import MENDED, Mender, crash, path_of, shop_files
from tests.support.world import RESOURCE, open_world, shop_target

BUGS = ["average", "discount", "rebate"]
TRIGGERS = {
    "timer": lambda pump: pump.fire_timer(),
    "alert": lambda pump: pump.post_alert(log_alert(RESOURCE)),
    "queue": lambda pump: pump.put("sweeps", base64.b64encode(b"{}").decode()),
}


@pytest.fixture
def world():
    with open_world(shop_files(BUGS), Mender()) as world:
        yield world


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_one_call_opens_a_draft_for_each_bug_and_a_second_sweep_nothing(world, trigger):
    for bug in BUGS:
        world.throw(bug)

    TRIGGERS[trigger](world.pump)
    world.pump.run()

    assert len(world.model.calls) == 1
    assert len(world.github.writes) == 4 * len(BUGS)
    for bug in BUGS:
        pull = world.pull(bug)
        assert pull.draft
        assert pull.branch == f"tracemend/{world.fingerprint(bug)}"
        assert MENDED in world.repository.file(pull.branch, path_of(bug)).decode()
        assert world.repository.git("diff", "--name-only", "main", pull.branch) == path_of(bug)

    world.clock.advance(minutes=10)
    for bug in BUGS:
        world.throw(bug)
    TRIGGERS[trigger](world.pump)
    world.pump.run()

    assert [world.record(bug).count for bug in BUGS] == [10, 10, 10]
    assert len(world.model.calls) == 1
    assert len(world.github.writes) == 4 * len(BUGS)


def test_a_trace_on_the_queue_is_fixed_and_leaves_cursor_and_totals_alone(world):
    world.pump.put("sweeps", json.dumps({"target": "shop-api", "trace": crash("average")}))
    world.pump.run()

    assert [pull.state for pull in world.repository.pulls] == ["open"]
    assert world.logs.queries == []
    assert world.record("average").incident.count == 0
    assert world.ledger.agenda.target("shop-api").cursor is None


def test_a_sweep_with_its_own_hours_counts_nothing_twice(world):
    world.throw("average", count=2)
    world.sweep()
    assert world.state("average") == ("counting", "below_minimum")

    world.pump.put("sweeps", json.dumps({"hours": 6, "min_count": 1}))
    world.pump.run()

    assert world.state("average") == ("open", "open")
    assert world.record("average").incident.count == 2


def test_an_alert_storm_is_one_sweep_now_and_one_later(world):
    for _ in range(20):
        world.pump.post_alert(log_alert(RESOURCE))
    world.pump.run()
    assert len(world.logs.queries) == 1

    world.throw("average", ago=timedelta())
    world.pump.advance(minutes=6)

    assert len(world.logs.queries) == 2
    assert len(world.repository.pulls) == 1


def test_a_quiet_hour_costs_one_query(world):
    world.sweep()
    world.later(hours=1)

    assert len(world.logs.queries) == 2
    assert world.github.requests == []
    assert world.model.calls == []


def test_a_refused_message_is_in_the_ledger_and_can_be_replayed(world):
    world.throw("average", role="billing")
    world.pump.put("sweeps", json.dumps({"target": "billing"}))
    world.pump.run()

    (problem,) = world.command("status")["problems"]
    assert "billing" in problem["cause"]

    (shop,) = world.pump.settings.targets
    world.configure(targets=(shop.model_copy(update={"name": "billing", "service": "billing"}),))
    world.command("replay", problem["poison_id"])

    assert world.command("status")["problems"] == []
    assert world.state("average", "billing") == ("open", "open")


def test_a_trace_that_cannot_be_read_is_in_the_ledger(world):
    world.pump.put("sweeps", json.dumps({"target": "shop-api", "trace": "it is broken"}))
    world.pump.run()

    (problem,) = world.command("status")["problems"]
    assert "trace" in problem["cause"]


def test_a_target_with_only_a_workspace_still_links_to_the_portal(world):
    world.configure(targets=(shop_target(resource=None),))
    world.throw("average")
    world.sweep()

    assert "%2Fcomponents%2Fshop-ai" in world.pull("average").body
