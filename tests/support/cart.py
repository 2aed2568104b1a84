"""A small Python project with two bugs, its context, and model-written fixes for them."""

from datetime import UTC, datetime

from shared.code.regions import find_regions
from shared.contracts.context import (
    Context,
    ContextIncident,
    Frame,
    RegressionSlot,
    Site,
    SourceFile,
)
from shared.contracts.reply import Edit, Fix, Reply
from shared.secrets.masks import mask

PATH = "shop/cart.py"
PASSWORD = "hunter2-Zq81xv"
SOURCE = f'''\
import math

DB_PASSWORD = "{PASSWORD}"


def average_price(prices):
    total = math.fsum(prices)
    return total / len(prices)


def shipping_zone(order):
    return order["address"]["zone"]


def checkout(order):
    return average_price(order["prices"]), shipping_zone(order)
'''.encode()
EMPTY, ZONE = "3fa1c09b77de", "55e0a9c3d1f2"
SLOT = RegressionSlot(
    path="tests/test_cart_3fa1c09b77de.py",
    pattern_path="tests/test_cart.py",
    pattern="from shop.cart import checkout\n\n\ndef test_checkout():\n    assert checkout\n",
)
TEST = """\
from shop.cart import average_price


def test_an_empty_cart_costs_nothing():
    assert average_price([]) == 0
"""


def region_id(context, name):
    return next(r.id for r in context.regions if name in (r.name, r.kind))


def cart_context(commit="c" * 40, source=SOURCE, **changes):
    masked = mask(source)
    regions = [r for r in find_regions(PATH, masked) if r.kind in ("function", "imports")]
    context = Context(
        commit=commit,
        regions=tuple(region.but(editable=region.name != "checkout") for region in regions),
        files={PATH: SourceFile(content=masked)},
        paths=(PATH,),
    )
    empty = _incident(context, EMPTY, "ZeroDivisionError", "division by zero", "average_price", 8)
    zone = _incident(context, ZONE, "KeyError", "'zone'", "shipping_zone", 12)
    return context.but(**{"incidents": (empty.but(regression_slot=SLOT), zone), **changes})


def _incident(context, fingerprint, exception_type, message, function, line):
    region, caller = region_id(context, function), region_id(context, "checkout")
    return ContextIncident(
        fingerprint=fingerprint,
        service="shop-api",
        exception_type=exception_type,
        count=412,
        first_seen=datetime(2026, 3, 1, 8, 30, tzinfo=UTC),
        operation="POST /checkout",
        messages=(message,),
        frames=(
            Frame(function=function, path=PATH, line=line, region=region),
            Frame(function="checkout", path=PATH, line=16, region=caller),
            Frame(function="dispatch_request", owner="Flask"),
        ),
        site=Site(path=PATH, region=region, line=line, code_hash="0"),
        regions=(region, caller),
    )


def edit(context, name, original, replacement):
    return Edit(region=region_id(context, name), original=original, replacement=replacement)


def empty_fix(context, replacement="total / len(prices) if prices else 0.0", **changes):
    return Fix(
        incidents=(EMPTY,),
        title="Price an empty cart at zero",
        root_cause="`average_price` divides by the number of prices, and a cart can be empty.",
        explanation="An empty cart now has an average price of 0.",
        confidence="high",
        edits=(edit(context, "average_price", "total / len(prices)", replacement),),
    ).but(**changes)


def zone_fix(context, **changes):
    return Fix(
        incidents=(ZONE,),
        title="Ship to the home zone when an address names none",
        confidence="medium",
        edits=(edit(context, "shipping_zone", '["zone"]', '.get("zone", "home")'),),
    ).but(**changes)


def reply_text(*fixes, **rest):
    return Reply(fixes=fixes, **rest).encode().decode()
