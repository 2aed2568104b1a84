import pytest

from shared.code.graph import RegionGraph
from shared.code.markers import inject, marked_view, strip
from shared.code.regions import CALLABLES, block_around, find_regions, innermost
from shared.code.syntax import new_syntax_errors
from shared.input_limits import NESTING, SOURCE_FILE_BYTES
from tests.support.edits import apply_edit, region_of
from tests.support.programs import PROGRAMS

SAVED_AS = {
    "LF": lambda source: source,
    "CRLF with a BOM": lambda source: b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n"),
    "mixed": lambda source: source.replace(b"\n", b"\r\n", 7),
    "no final newline": lambda source: source.rstrip(),
}
MARKED = b"""server:
  # REGION: ports [net-1]
  port: 80
  # END_REGION [net-1]
  name: shop
"""


def ids(path, source):
    return [region.id for region in find_regions(path, source)]


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("path", PROGRAMS)
def test_ids_and_markers_do_not_depend_on_how_a_file_is_saved(path, saved):
    source = SAVED_AS[saved](PROGRAMS[path])
    found = find_regions(path, source)
    assert ids(path, source) == ids(path, PROGRAMS[path])
    assert len(set(ids(path, source))) == len(found)
    assert all(source[r.start_byte : r.end_byte].decode() == r.text for r in found)
    marked = inject(path, source, found)
    assert marked.count(b"END_REGION") >= len(found) - 3
    assert new_syntax_errors(path, source, marked) == ()
    assert ids(path, marked) == ids(path, source)
    assert strip(marked) == source


def test_an_id_is_a_stored_format():
    assert region_of("Shop.cs", PROGRAMS["Shop.cs"], "Load").id == "Load-7e04"


def test_ids_survive_edits_elsewhere_and_a_new_overload():
    source = PROGRAMS["Shop.cs"]
    edited = (
        source.replace(b"    [HttpGet]", b"    int Load(long n) => 0;\n    [HttpPost]")
        .replace(b"class Cart : Base", b"sealed class Cart : Other")
        .replace(b"=> id;", b"=> id + 1;")
    )

    def members(text):
        return {r.id: r.signature for r in find_regions("Shop.cs", text) if r.name[:5] == "Cart."}

    assert members(source).items() < members(edited).items()
    assert ids("Other.cs", source) != ids("Shop.cs", source)


def test_identical_declarations_get_ids_of_their_own():
    assert len(set(ids("a.py", b"def f(): pass\n" * 2000))) == 2000


def test_the_innermost_region_and_its_parent():
    found = find_regions("Shop.cs", PROGRAMS["Shop.cs"])
    assert innermost(found, 25).kind == "try"
    assert innermost(found, 25).parent == innermost(found, 25, kinds=CALLABLES).id
    assert innermost(found, 7) is None


def test_the_view_has_markers_and_the_files_line_numbers():
    region = region_of("a.py", b"\r\n" * 8 + b"def f():\r\n    pass\r\n", "f")
    assert marked_view(region) == (
        f"# REGION: f [{region.id}]\n 9| def f():\n10|     pass\n# END_REGION [{region.id}]"
    )


def test_a_users_markers_work_in_any_text_and_stay():
    (region,) = find_regions("a.yaml", MARKED)
    assert (region.id, region.name, region.text) == ("net-1", "ports", "  port: 80")
    result = apply_edit("a.yaml", MARKED, "ports", None, marked_view(region).replace("80", "81"))
    assert result.files == {"a.yaml": MARKED.replace(b"80", b"81")}
    assert strip(MARKED) == MARKED


@pytest.mark.parametrize("comment", ["<!-- {} -->", "-- {}", "/* {} */", "; {}", "{{/* {} */}}"])
def test_markers_in_other_kinds_of_comment(comment):
    lines = [comment.format("REGION: a b [x]"), "text", comment.format("END_REGION [x]")]
    (region,) = find_regions("a.txt", "\n".join(lines).encode())
    assert (region.name, region.text) == ("a b", "text")


def test_an_empty_marked_region_can_be_filled():
    source = b"# REGION: a [x]\r\n# END_REGION [x]\r\n"
    result = apply_edit("a.ini", source, "a", None, "on = 1")
    assert result.files["a.ini"] == b"# REGION: a [x]\r\non = 1\r\n# END_REGION [x]\r\n"


def test_markers_in_a_string_or_without_an_end_are_no_region():
    assert [r.kind for r in find_regions("a.py", b'X = """\n' + MARKED + b'"""\n')] == ["field"]
    assert find_regions("a.txt", b"# REGION: a [x]\ntext\n# END_REGION [y]\n") == ()


def test_a_block_goes_inside_a_statement_that_is_too_long():
    body = b"".join(b"      step(%d,\n        0);\n" % n for n in range(50))
    source = b"function f() {\n  for (;;) {\n" + body + b"  }\n}\n"
    block = block_around(region_of("a.js", source, "f"), source, 24, 30)
    assert (block.kind, block.text) == ("block", "      step(10,\n        0);")


def test_the_graph_finds_users_in_code_only():
    files = {
        "a.py": b"RATE = 2\ndef price(n):\n    return n * RATE\n",
        "b.py": b"def buy():\n    try:\n        a.price(1)\n    finally:\n        pass\n"
        b"def talk():\n    return 'price'  # price\n",
    }
    graph = RegionGraph(files)
    rate, price = find_regions("a.py", files["a.py"])
    buy = region_of("b.py", files["b.py"], "buy")
    assert (graph.users_of(rate), graph.users_of(price)) == ([price], [buy])
    assert graph.used_by(buy) == [price]
    assert graph.ordered([buy, price, rate]) == [rate, price, buy]


def test_a_cycle_keeps_its_order():
    source = b"def a():\n    b()\ndef b():\n    a()\n"
    a, b = find_regions("a.py", source)
    assert RegionGraph({"a.py": source}).ordered([b, a]) == [b, a]


def test_nesting_past_the_limit_is_part_of_the_last_region():
    source = b"function f() {\n" * 3000 + b"go();\n" + b"}\n" * 3000
    assert len(find_regions("a.js", source)) == NESTING
    assert b"stop();" in apply_edit("a.js", source, "f", "go();", "stop();").files["a.js"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"x" * (SOURCE_FILE_BYTES + 1), "larger than"),
        ("x = 1".encode("utf-16"), "UTF-16"),
        (b"  # a\n\n" * 3_100, "in a row"),
    ],
    ids=["large", "UTF-16", "comments"],
)
def test_an_unreadable_file_has_no_regions_and_is_not_edited(source, cause):
    assert find_regions("a.py", source) == ()
    assert cause in apply_edit("a.py", source, None, None, "y = 2").reason
