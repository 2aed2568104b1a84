import pytest

from shared.checks import assess as assessing
from tests.support.edits import context_of, fix_of, region_of
from tests.support.fixes import failures

PYTHON = b'''import json
import os


def remember(value):
    global last
    last = value


def recall():
    return last


def load(text):
    """Bodies like this one are left out."""
    return json.loads(text)


def total(order):
    price = order.price
    return price * order.count
'''

CSHARP = b"""class Cart
{
    int Tax(int price)
    {
        return price / 5;
    }

    int Total(Order order)
    {
        var price = order.Price;
        return price + Tax(price);
    }
}
"""

SCRIPT = b"""export function tax(price) {
  return price / 5;
}

export function total(order) {
  const price = order.price;
  return price + tax(price);
}
"""

FILES = {"a.py": PYTHON, "a.cs": CSHARP, "a.js": SCRIPT}
SWALLOWED = "try:\n        price = order.price\n    except Exception:\n        pass"

CASES = {
    "a guard": ("a.py", "total", "order.price", "order.price or 0", set()),
    "an undefined name": ("a.py", "total", "order.price", "cost", {"references"}),
    "a name that another body makes global": ("a.py", "total", "order.price", "last", set()),
    "a lost global": ("a.py", "remember", "    global last\n", "", {"references"}),
    "a lost import that another body uses": ("a.py", None, "import json\n", "", {"references"}),
    "a lost import that nothing uses": ("a.py", None, "import os\n", "", set()),
    "a call that does not fit": ("a.cs", "Total", "Tax(price)", "Tux(price)", {"references"}),
    "a signature that another body uses": (
        "a.cs",
        "Tax",
        "int price",
        "int price, int rate",
        {"references"},
    ),
    "a swallowed error": ("a.py", "total", "price = order.price", SWALLOWED, {"error_hiding"}),
    "a constant result": ("a.js", "total", "price + tax(price)", "0", {"error_hiding"}),
    "a misspelt local": ("a.js", "total", "tax(price)", "tax(prize)", {"references"}),
    "a hold": ("a.js", "total", "order.price", "eval(order.price)", set()),
}


def checked(path, name, original, replacement):
    region = region_of(path, FILES[path], name)
    context = context_of({path: FILES[path]}, [region])
    return assessing.assess(context, fix_of((region, original, replacement))).checked


@pytest.mark.parametrize("case", CASES)
def test_leaving_out_idle_bodies_changes_no_verdict_reason_or_line(case, monkeypatch):
    *edit, failing = CASES[case]
    quick = checked(*edit)
    monkeypatch.setattr(assessing, "skeleton_of", lambda change: None)
    assert quick == checked(*edit)
    assert set(failures(quick)) == failing


@pytest.mark.parametrize(
    ("case", "idle"), [("a guard", b"json.loads"), ("a misspelt local", b"price / 5")]
)
def test_a_skeleton_keeps_the_edit_and_every_line_number(case, idle, monkeypatch):
    changes, skeleton_of = [], assessing.skeleton_of
    monkeypatch.setattr(assessing, "skeleton_of", changes.append)
    checked(*CASES[case][:4])
    whole, lean = changes[0], skeleton_of(changes[0])
    assert idle in whole.new.data
    assert idle not in lean.new.data
    assert lean.new.lines[-3:] == whole.new.lines[-3:]
    assert len(lean.new.lines) == len(whole.new.lines)
