"""Tallying, merging, ranking and skipping."""

from datetime import timedelta

import pytest

from phases.collect.incidents.merge import merge
from phases.collect.incidents.ranking import rank
from phases.collect.incidents.skips import skip_reason
from phases.collect.incidents.tally import Events, tally
from phases.collect.stacks.details import read_details
from phases.collect.stacks.scan import first_trace
from shared.settings.schema import IgnoreRule, Target
from tests.support import traces
from tests.support.exports import NOON

HOUR = timedelta(hours=1)
TARGET = Target(name="shop", repository=".")


def incident(text, service="shop-api", at=NOON, **fields):
    (found,) = tally([Events(service, first_trace(text), first_seen=at, last_seen=at, **fields)])
    return found


def code(found, target=TARGET):
    skipped = skip_reason(found, target)
    return skipped and skipped.reason_code


def test_all_text_is_redacted_and_versions_stay_readable():
    address = "ada@example.com"
    text = traces.python(message=address, root=f"/home/{address}").replace(
        "[sku]", f"['{address}']"
    )
    found = incident(text, operation=f"GET /u/{address}", version="1.0.0.0", messages=(address,))
    assert address not in found.encode().decode()
    assert found.versions == {"1.0.0.0": 1}
    assert found.fingerprint == incident(traces.python()).fingerprint


def test_an_incident_stays_small():
    library = "".join(f"   at System.Linq.Step{n}.Run()\n" for n in range(300))
    recursion = "   at Shop.Tree.Walk() in /s/Tree.cs:line 9\n" * 500
    events = (
        Events("shop", first_trace(text), version=f"1.{n}")
        for n in range(30)
        for text in [
            f"System.Exception: {n} {'x ' * 9000}\n{library}{recursion} at Shop.App.Main()"
        ]
    )
    (found,) = tally(events)
    assert (found.count, len(found.versions), len(found.messages)) == (30, 20, 3)
    assert found.app_version in found.versions
    assert len(found.trace.frames) == 60
    assert [frame.function for frame in found.trace.frames[-3:]] == ["Run", "Walk", "Main"]
    assert len(found.encode()) < 15_000


def test_merging_adds_counts_and_keeps_the_newest_trace_in_either_order():
    old = incident(traces.node(message="a", line=1), count=3, users=3, version="1")
    new = incident(traces.node(message="b", line=2), at=NOON + HOUR, count=2, users=1, version="2")
    merged = merge(old, new)
    assert merged == merge(new, old)
    assert (merged.count, merged.users, merged.versions) == (5, 3, {"1": 3, "2": 2})
    assert (merged.first_seen, merged.last_seen) == (NOON, NOON + HOUR)
    assert (merged.trace, merged.app_version, merged.messages) == (new.trace, "2", ("b", "a"))


def test_merging_a_pasted_trace_keeps_the_known_times():
    merged = merge(incident(traces.node()), incident(traces.node(), at=None))
    assert (merged.first_seen, merged.last_seen) == (NOON, NOON)


def test_count_users_and_novelty_each_raise_the_rank():
    base = incident(traces.node(), at=NOON - 240 * HOUR, count=10)
    for better in (base.but(count=20), base.but(users=5), base.but(first_seen=NOON)):
        assert rank(better, now=NOON) > rank(base, now=NOON)
    assert rank(base.but(count=1000), now=NOON) > rank(base.but(first_seen=NOON), now=NOON)


def chained(*types):
    """The outermost first."""
    return " ---> ".join(f"System.{name}: x" for name in types) + "\n   at Shop.Cart.Pay()"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (chained("OperationCanceledException"), "cancellation"),
        (chained("AggregateException", "TaskCanceledException", "IOException"), "cancellation"),
        (chained("NullReferenceException", "TaskCanceledException"), None),
        (traces.python().replace("KeyError", "asyncio.exceptions.CancelledError"), "cancellation"),
        (traces.node().replace("TypeError", "AbortError"), "cancellation"),
        (traces.node().replace("TypeError", "DOMException [AbortError]"), "cancellation"),
        ("TypeError: x\n    at t (/app/main.js:1:48213)\n    at /app/main.js:1:992", "minified"),
        ("java.lang.Error\n\tat a.b.c(SourceFile:1)\n\tat java.lang.T.run(T.java:1)", "minified"),
        (traces.node().replace("cart.js", "cart.min.js"), None),
        (traces.python(root="/usr/lib/python3/site-packages"), None),
        (traces.node(root="/usr/lib/node_modules"), None),
    ],
)
def test_skips(text, expected):
    assert code(incident(text)) == expected


def test_an_event_without_frames_is_skipped():
    (found,) = tally([Events("shop", read_details([], "KeyError", "x"))])
    assert code(found) == "no_frames"


def test_own_exceptions_are_swept_only_on_request():
    own = incident(traces.python(), service="Tracemend-collect-x1")
    assert code(own) == "own_exception"
    assert code(own, TARGET.model_copy(update={"service": "tracemend-collect-x1"})) is None


@pytest.mark.parametrize(
    ("rule", "ignored"),
    [
        ({"type": "KeyNotFoundException"}, True),
        ({"type": "System.Invalid*"}, True),
        ({"message": "no price for ??."}, True),
        ({"function": "Shop.Cart.*", "operation": "GET /cart/[id]"}, True),
        ({"function": "Total", "operation": "POST *"}, False),
        ({"message": "price"}, False),
        ({}, False),
    ],
)
def test_ignore_rules(rule, ignored):
    target = TARGET.model_copy(update={"ignore": (IgnoreRule(**rule),)})
    found = incident(traces.dotnet(), operation="GET /cart/[id]")
    assert code(found, target) == ("ignore_rule" if ignored else None)
