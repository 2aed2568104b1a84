"""Traces that the real runtimes print while the tests run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from phases.collect.incidents.fingerprint import fingerprint
from phases.collect.stacks.details import read_details
from phases.collect.stacks.scan import find_traces
from tests.support.tools import dotnet_environment, program, tool

SAMPLES = Path(__file__).parent / "samples"


def output(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout + done.stderr


def sections(text):
    return dict(part.split("\n", 1) for part in text.split("=== ")[1:])


def check_site(trace, sample, types, function, code):
    """The innermost frame in the sample names the function, and the line that holds `code`."""
    site = next(frame for frame in trace.frames if not frame.library and frame.file != "rule")
    assert [thrown.type.rpartition(".")[2] for thrown in trace.chain] == types.split()
    assert site.function == function
    assert Path(site.file).name == sample
    assert code in (SAMPLES / sample).read_text().splitlines()[site.line - 1]
    return site


def check_all(texts, sample, expected):
    assert texts.keys() == expected.keys()
    prints = []
    for name, text in texts.items():
        (trace,) = find_traces(text.splitlines())
        check_site(trace, sample, *expected[name])
        prints.append(fingerprint("shop", trace))
    # The same traces in one log, with a container runtime's prefix on every line.
    lines = "".join(texts.values()).splitlines()
    log = [f"web-1  | 2026-03-02T09:15:{n % 60:02}.{n}Z {line}" for n, line in enumerate(lines)]
    assert [fingerprint("shop", trace) for trace in find_traces(log)] == prints


@pytest.fixture(scope="module")
def dotnet_reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dotnet")
    environment = {**os.environ, **dotnet_environment()}
    root = Path(environment["DOTNET_ROOT"])
    compiler = next(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    references = [f"-r:{dll}" for dll in root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll")]
    options = ["-nologo", "-debug:portable", f"-out:{folder}/Shop.dll", *references]
    output(root / "dotnet", compiler, *options, SAMPLES / "Crashes.cs", env=environment)
    runtime = {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
    (folder / "Shop.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": runtime}))
    printed = output(root / "dotnet", folder / "Shop.dll", env=environment)
    return {report["name"]: report for report in map(json.loads, printed.splitlines())}


DOTNET = {
    "constructor": ("IndexOutOfRangeException", "Cart", "sizes[3]"),
    "accessor": ("NullReferenceException", "Length", "int Length"),
    "explicit": ("NullReferenceException", "Price", "IPriced.Price"),
    "generic": ("ArgumentOutOfRangeException", "Convert", "items[5]"),
    "async": ("NullReferenceException", "PayAsync", "Task PayAsync"),
    "lambda": ("DivideByZeroException", "Sum", "item / by"),
    "local": ("DivideByZeroException", "Share", "1 / by"),
    "iterator": ("NullReferenceException", "Lines", "yield return"),
    "async lambda": ("NullReferenceException AggregateException", "Later", "Task Later"),
    "inner": ("FormatException InvalidOperationException", "Parse", "int.Parse"),
    "aggregate": ("FormatException AggregateException", "Parse", "int.Parse"),
}


def test_dotnet_text(dotnet_reports):
    texts = {name: report["text"] + "\n" for name, report in dotnet_reports.items()}
    check_all(texts, "Crashes.cs", DOTNET)


def test_dotnet_parsed_stack_agrees_with_the_text(dotnet_reports):
    prints = set()
    for name, report in dotnet_reports.items():
        parsed = read_details(report["details"], "", "")
        site = check_site(parsed, "Crashes.cs", *DOTNET[name])
        assert site.nested == (name in ("lambda", "local", "async lambda"))
        (pasted,) = find_traces(report["text"].splitlines())
        assert fingerprint("shop", parsed) == fingerprint("shop", pasted), name
        prints.add(fingerprint("shop", parsed))
    assert len(prints) == len(DOTNET)


def test_python():
    expected = {
        "cause": ("OutOfStock RuntimeError", "reserve", "raise OutOfStock"),
        "context": ("JSONDecodeError KeyError", "context", "json.loads"),
        "unraised_cause": ("KeyError RuntimeError", "unraised_cause", "from KeyError"),
        "generator": ("ZeroDivisionError", "", "1 / count"),
        "overflow": ("RecursionError", "overflow", "return overflow"),
        "syntax": ("SyntaxError", "syntax", "compile("),
        "group": ("OutOfStock ExceptionGroup ExceptionGroup", "reserve", "raise OutOfStock"),
    }
    check_all(sections(output(sys.executable, SAMPLES / "crashes.py")), "crashes.py", expected)


def test_java(tmp_path):
    output(program("javac"), "-d", tmp_path, SAMPLES / "Crashes.java")
    texts = sections(output(program("java"), "-cp", tmp_path, "shop.Crashes"))
    (overflow,) = find_traces(texts.pop("overflow").splitlines())
    assert {frame.function for frame in overflow.frames} == {"depth", "even"}
    expected = {
        "constructor": ("ArrayIndexOutOfBoundsException", "Cart", "sizes[3]"),
        "lambda": ("ArithmeticException", "sum", "item / by"),
        "cause": ("Crashes$OutOfStock IllegalStateException", "reserve", "new OutOfStock"),
        "suppressed": ("NumberFormatException IllegalStateException", "closing", "parseInt"),
    }
    check_all(texts, "Crashes.java", expected)


def test_javascript():
    expected = {
        "constructor": ("TypeError", "Cart", "sizes.length"),
        "accessor": ("TypeError", "owner", "user.name"),
        "async": ("TypeError", "pay", "card.number"),
        "callback": ("TypeError", "", "item.price"),
        "cause": ("RangeError Error", "parse", "Array(-1)"),
        "aggregate": ("RangeError AggregateError", "parse", "Array(-1)"),
    }
    check_all(sections(output(program("node"), SAMPLES / "crashes.js")), "crashes.js", expected)


def test_typescript_is_one_bug_with_and_without_source_maps(tmp_path):
    compiler = tool("typescript") / "node_modules/.bin/tsc"
    output(compiler, "--sourceMap", "--outDir", tmp_path, SAMPLES / "crash.ts", cwd=tmp_path)
    mapped, compiled = (
        next(find_traces(output(*command, tmp_path / "crash.js", check=False).splitlines()))
        for command in ([program("node"), "--enable-source-maps"], [program("node")])
    )
    check_site(mapped, "crash.ts", "TypeError", "of", "order.lines")
    assert compiled.frames[0].file.endswith("crash.js")
    assert fingerprint("shop", mapped) == fingerprint("shop", compiled)
