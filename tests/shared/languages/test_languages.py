import pytest

from shared.code.regions import find_regions
from shared.languages import language_of
from tests.support.programs import PROGRAMS

OUTLINES = {
    "shop.py": """
        1-1 statement statement | 2-4 imports imports | 5-5 field LIMIT | 6-9 try try
        12-28 class Cart | 13-28 section Parts | 14-14 field Cart.size
        16-17 constructor Cart.__init__ | 19-21 property Cart.empty | 23-28 method Cart.load
        25-26 function Cart.load.parse | 31-32 statement statement""",
    "Shop.cs": """
        1-4 imports imports | 5-5 statement statement | 6-6 function Twice | 8-8 class Item
        9-29 class Cart | 12-15 section Parts | 13-13 property Cart.Size | 14-14 field Cart.low
        16-16 constructor Cart.Cart | 17-17 method Cart.Finalize | 18-18 method Cart.operator +
        19-19 property Cart.Item | 20-27 method Cart.Load | 23-23 function Cart.Load.Parse
        24-26 try Cart.Load.try | 28-28 method Cart.Load""",
    "Shop.java": """
        3-3 imports imports | 6-24 class Shop | 8-8 constructor Shop.<clinit> | 9-9 field Shop.low
        10-10 constructor Shop.Shop | 11-18 method Shop.load | 13-17 class Shop.load.new Runnable
        14-16 method Shop.load.new Runnable.run | 15-15 try Shop.load.new Runnable.run.try
        19-22 class Shop.Size | 20-20 class Shop.Size.BIG | 20-20 method Shop.Size.BIG.grow
        21-21 field Shop.Size.SMALL | 23-23 class Shop.Item""",
    "shop.js": """
        1-1 statement statement | 2-3 imports imports | 4-4 function twice | 5-5 field LIMIT
        6-6 function Cart.add | 7-10 statement statement | 8-8 method open | 9-9 method close
        11-11 function find | 12-14 function <get /users/:id> | 13-13 try try
        15-17 function wrapped | 18-20 function <anonymous> | 19-19 function inner
        21-26 class Shop | 22-22 constructor Shop.constructor | 23-23 property Shop.size
        24-24 method Shop.click | 25-25 method Shop.#hide""",
    "shop.ts": """
        1-1 imports imports | 2-10 class Shop | 4-4 field Shop.name | 5-9 method Shop.find
        11-13 class Item | 12-12 field Item.id | 14-14 class Id | 15-17 statement statement
        16-16 function price | 18-18 class Size""",
}


@pytest.mark.parametrize("path", OUTLINES)
def test_the_regions_of_each_language(path):
    rows = OUTLINES[path].strip().replace("\n", "|").split("|")
    found = find_regions(path, PROGRAMS[path])
    assert [f"{r.first_line}-{r.last_line} {r.kind} {r.name}" for r in found] == [
        row.strip() for row in rows
    ]


@pytest.mark.parametrize("path", ["a.jsx", "a.tsx"])
def test_markup_is_parsed(path):
    source = b"export const Page = () => <p>hi</p>;\n"
    assert not language_of(path).parse(source).root_node.has_error
    assert [region.name for region in find_regions(path, source)] == ["Page"]


def test_a_language_is_known_by_its_suffix():
    assert language_of("src/A.CS").name == "csharp"
    assert language_of("a.d.ts").name == "typescript"
    assert language_of("py") is None


def test_flow_annotations_are_parsed():
    source = b"/* @flow */\nexport function f(name: ?string): Promise<void> {\n  go(name);\n}\n"
    assert not language_of("a.js").parse(source).root_node.has_error
    assert [region.name for region in find_regions("a.js", source)] == ["f"]
