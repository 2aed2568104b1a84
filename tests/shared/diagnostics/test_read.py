"""The Gradle and `dotnet test` samples are model-written; the rest are the tools' own output."""

from pathlib import Path

import pytest

from shared.contracts.checks import Diagnostic
from shared.diagnostics.junit import read_junit
from shared.diagnostics.lines import plain_lines
from shared.diagnostics.paths import RepositoryPaths
from shared.diagnostics.read import MOST_DIAGNOSTICS, not_in, presentable, read_diagnostics
from shared.input_limits import LOG_LINE_CHARACTERS

JAVA = "src/main/java/com/shop/Cart.java"
FILES = ["src/cart.py", "src/cart.js", "src/cart.ts", "src/Cart.cs", "test/cart.test.js", JAVA]
UNDEFINED = "Cannot read properties of undefined"


def read(output, files=FILES):
    return read_diagnostics(plain_lines(output), RepositoryPaths(files))


def as_ci_log(output):
    stamp = "2026-03-01T10:00:00.1234567Z"
    return "\ufeff" + "".join(f"{stamp} \x1b[31m{line}\x1b[0m\r\n" for line in output.split("\n"))


@pytest.mark.parametrize("dress", [str, as_ci_log])
@pytest.mark.parametrize(
    ("sample", "path", "line", "code", "says"),
    [
        ("dotnet", "src/Cart.cs", 2, "CS0246", "'List<>' could not be found"),
        ("javac", JAVA, 3, "", "cannot find symbol; symbol: class List"),
        ("maven", JAVA, 3, "", "cannot find symbol; symbol: class List"),
        ("gradle", JAVA, 3, "", "cannot find symbol; symbol: class List"),
        ("tsc", "src/cart.ts", 1, "TS2304", "Cannot find name 'missing'"),
        ("tsc-pretty", "src/cart.ts", 1, "TS2304", "Cannot find name 'missing'"),
        ("pytest", "src/cart.py", 2, "test_failed", "KeyError: 'items'"),
        ("unittest", "src/cart.py", 2, "test_failed", "KeyError: 'items'"),
        ("node-tap", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("node-spec", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("node-tap-crash", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("node-spec-crash", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("jest", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("mocha", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("vitest", "src/cart.js", 1, "test_failed", UNDEFINED),
        ("surefire", JAVA, 4, "test_failed", "NullPointerException"),
        ("gradle-test", JAVA, 4, "test_failed", "NullPointerException"),
        ("dotnet-test", "src/Cart.cs", 3, "test_failed", "NullReferenceException"),
    ],
)
def test_one_error_gives_one_diagnostic(sample, path, line, code, says, dress):
    output = (Path(__file__).parent / "samples" / f"{sample}.txt").read_text(encoding="utf-8")

    [found] = read(dress(output))

    assert (found.path, found.line, found.code) == (path, line, code)
    assert says in found.message
    assert "csproj" not in found.message
    if code == "test_failed":
        assert "counts" in found.message.split("\n")[0].lower()


def test_warnings_are_not_errors():
    assert read("src/Cart.cs(2,3): warning CS0169: unused\nCart.java:1: warning: raw type") == []


def test_a_path_may_hold_spaces_and_brackets():
    line = r"C:\Program Files (x86)\shop\my app (v2)\A.cs(7,1): error CS1002: ; expected"
    [found] = read(line, ["my app (v2)/A.cs"])
    assert (found.path, found.line) == ("my app (v2)/A.cs", 7)


def test_pytest_without_tracebacks_is_read_from_its_summary():
    [found] = read("FAILED tests/test_cart.py::test_total[a b] - KeyError: 'items'")
    assert found.message == "tests/test_cart.py::test_total[a b] failed\nKeyError: 'items'"


@pytest.mark.parametrize(
    ("printed", "folder", "expected"),
    [
        ("/build/web/src/a.ts", "", "web/src/a.ts"),
        ("src/a.ts", "admin", "admin/src/a.ts"),
        ("src/a.ts", "", None),
        ("file:///build/web/src/a%20b.ts", "", "web/src/a b.ts"),
        ("/build/node_modules/web/src/a.ts", "", None),
        ("/usr/lib/python3.12/json/__init__.py", "", None),
    ],
)
def test_printed_paths(printed, folder, expected):
    files = ["web/src/a.ts", "admin/src/a.ts", "web/src/a b.ts", "__init__.py"]
    assert RepositoryPaths(files, folder).find(printed) == expected


def test_a_moved_error_is_old_but_a_second_one_is_new():
    old = Diagnostic(message="x is undefined", path="a.ts", line=3, code="TS2304")
    assert not_in([old], [old.but(line=5)]) == []
    assert not_in([old], [old.but(line=5), old.but(line=9)]) == [old.but(line=9)]


def test_what_leaves_is_redacted_and_short():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    shown = presentable(Diagnostic(message=f"{number} bad {token}") for number in range(100))
    assert len(shown) == MOST_DIAGNOSTICS
    assert not any(token in one.message for one in shown)


@pytest.mark.parametrize("piece", [" ", "_", "_ ", "(1", "a:", "\x1b[", "at ", " [", ".py", "a > "])
@pytest.mark.parametrize("start", ["", "FAILED ", "_ ", "  Failed "])
def test_long_repetitive_lines_are_read(start, piece):
    line = start + piece * (LOG_LINE_CHARACTERS // len(piece))
    found = read("\n".join(["not ok 1 - slow", *[line] * 20, "src/cart.ts(1,1): error TS1: x"]))
    assert found[0].code == "TS1"


def test_junit_report():
    report = read_junit(
        b"""<testsuites><testsuite name="s">
        <testcase classname="Cart" name="passes"/>
        <testcase classname="Cart" name="later"><skipped/></testcase>
        <testcase classname="Cart" name="counts"><error message="KeyError: 'a'"/></testcase>
        </testsuite></testsuites>"""
    )
    assert report.passed == ("Cart.passes",)
    assert report.failed == (("Cart.counts", ("KeyError: 'a'",)),)


@pytest.mark.parametrize("data", [b"", b"<testsuite><testcase", b"<project/>"])
def test_other_files_are_no_junit_report(data):
    assert read_junit(data) is None
