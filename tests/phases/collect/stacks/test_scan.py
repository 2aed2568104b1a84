import pytest

from phases.collect.stacks.scan import find_traces
from tests.support import traces


def only(text):
    (trace,) = find_traces(text.split("\n"))
    return trace


def site(frame):
    return frame.owner, frame.function, frame.file, frame.line


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("à Shop.Cart.Pay() dans C:\\à moi\\Cart.cs:ligne 7", ("Pay", "C:\\à moi\\Cart.cs", 7)),
        ("bei Shop.Cart.Pay(Int32 n) in C:\\s\\Cart.cs:Zeile 7.", ("Pay", "C:\\s\\Cart.cs", 7)),
        ("в Shop.Cart.Pay() в C:\\s\\Cart.cs:строка 7", ("Pay", "C:\\s\\Cart.cs", 7)),
        ("場所 Shop.Cart.Pay() 場所 C:\\s\\Cart.cs:行 7", ("Pay", "C:\\s\\Cart.cs", 7)),
        ("at Shop.Cart.Pay() in C:\\P (x86)\\Cart.cs:line 7", ("Pay", "C:\\P (x86)\\Cart.cs", 7)),
        ("at Shop.Cart.Pay (System.Int32 n) [0x0017] in /s/Cart.cs:7", ("Pay", "/s/Cart.cs", 7)),
        ("at Shop.Cart.Pay () [0x00000] in <8f2c>:0", ("Pay", None, None)),
        ("at Shop.Cart.<Pay>d__35.MoveNext()", ("Pay", None, None)),
        ("at Shop.Cart`1[[System.__Canon, System.Private.CoreLib]].Pay()", ("Pay", None, None)),
        ("at Shop.Cart.<>c__DisplayClass9_0.<.ctor>b__0()", ("Cart", None, None)),
        ("at Shop.Cart..cctor()", ("Cart", None, None)),
        ("at Shop.Cart.set_Total(Int32 value)", ("Total", None, None)),
        ("at Shop.Cart.<<Main>$>g__Load|0_1(String[] a)", ("Main", None, None)),
        ("at async Task<int> Shop.Cart.Pay(int n) in /s/Cart.cs:line 7", ("Pay", "/s/Cart.cs", 7)),
    ],
)
def test_dotnet_frames(line, expected):
    trace = only(f"System.Exception: no\n   {line}")
    assert (trace.runtime, site(trace.frames[0])) == ("dotnet", ("Shop.Cart", *expected))


def test_dotnet_parameters_tell_overloads_apart():
    text = "System.Exception\n at A.B.C(System.String k, List`1 l, Byte[] b, Int32& n)"
    assert only(text).frames[0].parameters == ("String", "List", "Byte[]", "Int32")


def test_french_inner_exception_and_rethrow():
    trace = only(
        "System.Exception: Échec ---> System.Net.Sockets.SocketException (111): Refusée\n"
        "   à Shop.Db.Open()\n"
        "--- Fin de la trace de la pile à partir de l'emplacement précédent ---\n"
        "   à Shop.Db.Query()\n"
        "   --- Fin de la trace de la pile d'exception interne ---\n"
        "   à Shop.Cart.Pay()"
    )
    assert [(t.type, t.message, [f.function for f in t.frames]) for t in trace.chain] == [
        ("System.Net.Sockets.SocketException", "Refusée", ["Open", "Query"]),
        ("System.Exception", "Échec", ["Pay"]),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "Unhandled exception. System.FormatException: Bad.",
        "[09:15:07 ERR] Shop.ExceptionMiddleware: Error in GET /\nSystem.FormatException: Bad.",
        "App.targets(14,3): error XA7004: System.FormatException: Bad.",
        "System.FormatException : Bad.\n  Stack Trace:",
        "System.FormatException\n  HResult=0x80131537\n  Message=Bad.\n  Source=S\n  StackTrace:",
        "An exception of type 'System.FormatException' occurred in S.dll but was lost: 'Bad.'",
        "\x1b[31mfail\x1b[0m: Shop.Api[1]\n      Failed\n      System.FormatException: Bad.",
    ],
)
def test_headers_as_loggers_and_debuggers_write_them(header):
    (thrown,) = only(f"{header}\n   at Shop.Cart.Pay()").chain
    assert (thrown.type, thrown.message) == ("System.FormatException", "Bad.")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("shop.Cart$Line.<init>(Cart.java:7)", ("shop.Cart.Line", "Line", "Cart.java", 7)),
        ("app//shop.Cart.lambda$pay$0(Cart.java:7) ~[a.jar]", ("shop.Cart", "pay", "Cart.java", 7)),
        ("shop.Cart$1.run(Unknown Source)", ("shop.Cart", "run", None, None)),
        ("shop.Cart$$Lambda$14/0x0000a0.run(Unknown Source)", ("shop.Cart", "run", None, None)),
    ],
)
def test_java_frames(line, expected):
    trace = only(f'Exception in thread "main" shop.SoldOut: no\n\tat {line}')
    assert (trace.runtime, trace.chain[0].type) == ("java", "shop.SoldOut")
    assert site(trace.frames[0]) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Object.pay [as default] (/a/c.js:7:1)", ("", "pay", "/a/c.js", 7)),
        ("async file:///a/c.mjs:7:1", ("", "", "file:///a/c.mjs", 7)),
        ("Cart.<anonymous> (C:\\P (x86)\\c.js:7:1)", ("Cart", "", "C:\\P (x86)\\c.js", 7)),
        ("/a/app/(shop)/page.tsx:7:1", ("", "", "/a/app/(shop)/page.tsx", 7)),
        ("async Promise.all (index 0)", ("Promise", "all", None, None)),
    ],
)
def test_node_frames(line, expected):
    trace = only(f"RangeError [ERR_OUT_OF_RANGE]: no\n    at {line}")
    assert (trace.runtime, trace.chain[0].type) == ("node", "RangeError")
    assert site(trace.frames[0]) == expected


def test_node_error_that_quotes_another():
    trace = only(traces.node().replace("TypeError:", "Error: Build failed: TypeError:"))
    assert [thrown.type for thrown in trace.chain] == ["TypeError", "Error"]


def test_python_frames_run_from_the_throw_site_and_quote_their_code():
    assert [(f.function, f.line, f.source) for f in only(traces.python()).frames] == [
        ("total", 42, "return prices[sku]"),
        ("checkout", 12, "return cart.pay()"),
    ]


DAMAGE = {
    "indented": lambda text: "".join(f"    {line}" for line in text.splitlines(True)),
    "unindented": lambda text: "".join(line.lstrip() for line in text.splitlines(True)),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "quoted in a mail": lambda text: "".join(f"> {line}" for line in text.splitlines(True)),
    "in a code fence": lambda text: f"It broke:\n```text\n{text}```\nAny idea?\n",
    "no-break spaces": lambda text: text.replace("  ", "\xa0 "),
    "numbered": lambda text: "".join(
        f"{n} error {line}" for n, line in enumerate(text.splitlines(True), 8)
    ),
    "interrupted": lambda text: "\n".join(
        [*text.split("\n")[:3], "2026-03-02 09:15:07 INFO GET /health", *text.split("\n")[3:]]
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("make", traces.TEXTS)
def test_a_trace_survives_being_passed_around(make, damage):
    assert only(DAMAGE[damage](make())) == only(make())


@pytest.mark.parametrize("make", [traces.dotnet, traces.node, traces.java])
def test_line_breaks_lost_in_copying(make):
    assert only(make().replace("\n", "")) == only(make())


def test_a_log_of_several_runtimes():
    noise = "2026-03-02 09:15:07 INFO Started at 09:15:07, listening at http://localhost:80:1\n"
    for between in ("", noise):
        texts = [
            make() for first in traces.TEXTS for then in traces.TEXTS for make in (first, then)
        ]
        found = find_traces(between.join(["", *texts, ""]).split("\n"))
        assert list(found) == [only(text) for text in texts]


def test_cut_off_traces_keep_the_frames_that_are_left():
    no_start = only(traces.python().split("\n", 3)[3])
    assert (no_start.chain[0].type, len(no_start.frames)) == ("KeyError", 1)
    no_end = only(traces.python().partition("KeyError")[0])
    assert (no_end.chain[0].type, len(no_end.frames)) == ("UnknownException", 2)
    mid_frame = only(traces.dotnet().partition("PayAs")[0])
    assert [frame.function for frame in mid_frame.frames] == ["Item", "Total"]


@pytest.mark.parametrize("make", traces.TEXTS)
def test_the_functions_hosts_report_pasted_as_text(make):
    outer, inner = traces.EMITTERS[make][-1]("total")
    text = (
        f"{outer['type']}: {outer['message']}\n ---> {inner['type']}: {inner['message']}\n"
        "   at Microsoft.Azure.WebJobs.Script.WorkerFunctionInvoker.Invoke() in /h/W.cs:line 1\n"
        "   --- End of inner exception stack trace ---\n"
        "   at Microsoft.Azure.WebJobs.Host.FunctionExecutor.Run() in /h/F.cs:line 2\n"
    )
    assert only(text) == only(make("total"))


def test_text_without_frames_is_no_trace():
    prose = "Error: we meet\n  at 12/03/2026 10:00:00\n  in Paris (France)\n  at home (really)"
    assert not list(find_traces(prose.split("\n")))


INDENTED = [
    'Traceback (most recent call last):\n{0}File "/a/x.py", line 1, in f\n{1}g()\n'
    '{0}File "/a/y.py", line 2, in g\n{1}task()\n{1}^^^^\n{0}KeyError: 1',
    "a.Outer: x\n{1}at a.B.c(B.java:1)\n{1}Suppressed: a.Other: y\n{1}{1}at a.B.d(B.java:2)\n"
    "{0}Caused by: a.Inner: z\n{1}at a.B.e(B.java:3)",
    "Error: x\n{1}at f (/a/x.js:1:1) {{\n  code: 1,\n  [cause]: TypeError: y\n"
    "{1}  at g (/a/y.js:2:2)\n}}",
    "System.Exception: x\n{0}at A.B.C() in /a/B.cs:line 1\n{1}at A.B.D()",
]


@pytest.mark.parametrize("text", INDENTED)
@pytest.mark.parametrize("margin", ["", "  "])
def test_tabs_and_spaces_may_be_mixed(text, margin):
    mixed = only(text.format(margin, "\t"))
    assert mixed == only(text.format(margin, "    "))
    assert len(mixed.frames) == 2
    assert all(thrown.type != "UnknownException" for thrown in mixed.chain)
