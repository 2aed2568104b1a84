import pytest

from tests.support.fixes import assess_body, assess_change, check_named, failures

WORK = "order.pay();\nreturn order.total;"
TRY = "try { order.pay(); } %s\nreturn order.total;"
PYTHON_TRY = "try:\n    order.pay();\n%s\nreturn order.total;"


@pytest.mark.parametrize(
    ("suffix", "after", "code"),
    [
        ("py", PYTHON_TRY % "except:\n    return None", "swallows"),
        ("py", PYTHON_TRY % "except KeyError:\n    pass", "swallows"),
        ("py", PYTHON_TRY % "except (KeyError, Exception) as e:\n    print(e)", "logs_only"),
        ("py", PYTHON_TRY % "except Exception as e:\n    _ = str(e)", "swallows"),
        ("py", PYTHON_TRY % "finally:\n    if order:\n        return 0", "swallows"),
        (
            "py",
            "with order.x, suppress(Exception):\n    order.pay();\nreturn order.total;",
            "swallows",
        ),
        ("cs", TRY % "catch { return null; }", "swallows"),
        ("cs", TRY % "catch (IOException) { /* fine */ }", "swallows"),
        ("cs", TRY % "catch (System.Exception) when (true) { return 0; }", "swallows"),
        ("cs", TRY % "catch (Exception e) { _logger.LogError(e, e.Message); }", "logs_only"),
        ("java", TRY % "catch (final Throwable t) { t.printStackTrace(); }", "logs_only"),
        ("js", TRY % "catch (e) { return undefined; }", "swallows"),
        ("ts", "order.pay().catch(() => {});\nreturn order.total;", "swallows"),
        ("ts", "order.pay().catch(console.error);\nreturn order.total;", "logs_only"),
        ("py", '"""Pays."""\nreturn None', "guts"),
        ("py", f"return 0\n{WORK}", "guts"),
        ("cs", "throw new NotImplementedException();", "guts"),
        ("java", "return Collections.emptyList();", "guts"),
        ("js", "console.log(order);\nreturn [];", "guts"),
        ("js", "if (false) order.pay();\nreturn order.total;", "guts"),
        ("py", f"{WORK}  # type: ignore", "silences"),
        ("cs", f"#pragma warning disable CS8602\n{WORK}", "silences"),
        ("java", f'@SuppressWarnings("null") int a = 1;\n{WORK}', "silences"),
        ("ts", f"// @ts-ignore\n{WORK}", "silences"),
        ("ts", WORK.replace("order.pay", "(order as any).pay"), "silences"),
        ("cs", WORK.replace("order.", "order!."), "silences"),
    ],
)
def test_hiding_the_error_is_refused(suffix, after, code):
    check = check_named(assess_body(suffix, WORK, after), "error_hiding")

    assert [problem.code for problem in check.diagnostics] == [code]
    assert check.diagnostics[0].line


def test_a_constructor_that_delegates_is_not_gutted():
    before = "class A { int a; A() { a = 1; } A(int n) { a = n; } }"
    after = "class A { int a; A() : this(1) { } A(int n) { a = n; } }"

    assert assess_change("A.cs", before, after).passed


def test_widening_a_handler_is_refused():
    before = TRY % "catch (IOException e) { return 0; }"

    checked = assess_body("java", before, before.replace("IOE", "E"))

    assert failures(checked) == {"error_hiding": "swallows"}


@pytest.mark.parametrize(
    ("suffix", "before", "after", "note"),
    [
        (
            "py",
            WORK,
            PYTHON_TRY % "except KeyError:\n    return 0",
            "narrow handler for `KeyError`",
        ),
        ("py", WORK, PYTHON_TRY % "except Exception:\n    order.undo()\n    raise", "catch-all"),
        ("cs", WORK, TRY % "catch (Exception e) when (e is IOException) { return 0; }", "handler"),
        ("js", WORK, TRY % "catch (e) { if (e.code !== 'ENOENT') throw e; }", "lets some errors"),
        ("js", WORK, TRY % "catch (e) { return order.done(e); }", "catch-all handler"),
        (
            "js",
            "return JSON.parse(order);",
            "try { return JSON.parse(order); } catch { return order.refuse(); }",
            "narrow handler",
        ),
        ("java", f"if (order.old) throw new Error();\n{WORK}", WORK, "removes the throw"),
        ("cs", f"_logger.LogWarning(order);\n{WORK}", WORK, "removes the log call"),
        ("ts", WORK, f"order.open(order.id!);\n{WORK}", "overrides the type checker"),
        (
            "js",
            "order.pay();\ntry { order.log(); } catch { }",
            "try { order.pay(); order.log(); } catch { }",
            "moves code under a catch-all",
        ),
    ],
)
def test_what_deserves_a_look_is_pointed_out(suffix, before, after, note):
    checked = assess_body(suffix, before, after)

    assert checked.passed
    assert len(checked.notes) == 1 and note in checked.notes[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (WORK, f"if (order == null) return null;\n{WORK}"),
        (TRY % "catch { }", (TRY % "catch { }").replace("order.pay", "order?.pay")),
        ('throw new Exception("a");', 'throw new Exception("b");'),
        (WORK, f'order.Say("# noqa, catch {{ }}");\n{WORK}'),
    ],
)
def test_good_work_and_old_faults_draw_no_remark(before, after):
    checked = assess_body("cs", before, after)

    assert checked.passed and not checked.notes


def test_a_task_gets_what_it_asks_for_and_no_more():
    logged = PYTHON_TRY % "except Exception as e:\n    print(e)"
    ignored = PYTHON_TRY % "except Exception:\n    pass"

    assert assess_body("py", WORK, logged, task="add error handling").notes
    assert assess_body("py", WORK, logged, task="add error handling").passed
    assert not assess_body("py", WORK, ignored, task="add error handling").passed
    assert assess_body("py", WORK, ignored, task="ignore errors of pay").passed


@pytest.mark.parametrize(
    ("suffix", "before", "after", "code"),
    [
        ("py", WORK, "order.pay();\nreturn 0", "guts"),
        ("js", WORK, "order.pay();\nreturn '';", "guts"),
        ("java", WORK, f"{WORK} // fixed", "no_effect"),
        ("py", WORK, WORK.replace("return ", "return  "), "no_effect"),
        ("ts", "return order!.total;", "return (order as any).total;", "silences"),
    ],
)
def test_a_fix_that_mends_nothing_is_refused(suffix, before, after, code):
    assert failures(assess_body(suffix, before, after)) == {"error_hiding": code}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return order.pay()", "order.pay()\nreturn True"),
        ("return order.split('a b')", "return order.split('ab')"),
        ("if order:\n    order.a()\norder.b()", "if order:\n    order.a()\n    order.b()"),
    ],
)
def test_kept_work_and_white_space_that_counts_are_fixes(before, after):
    assert assess_body("py", before, after).passed


@pytest.mark.parametrize(
    ("suffix", "line", "note"),
    [
        ("js", "process.on('uncaughtException', () => {});", "all uncaught errors"),
        ("cs", "AppDomain.CurrentDomain.UnhandledException += (s, e) => { };", "all uncaught"),
        ("java", "if (order == null) System.exit(0);", "ends the process"),
    ],
)
def test_what_reaches_the_whole_process_is_pointed_out(suffix, line, note):
    [found] = assess_body(suffix, WORK, f"{line}\n{WORK}").notes
    assert note in found
