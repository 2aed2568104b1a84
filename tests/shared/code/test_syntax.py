import pytest

from shared.code.syntax import new_syntax_errors

OLD_PYTHON = b"""def old():
    print "hello"

class A:
    def worse(self):
        print "again"

    def good(self):
        return 1
"""
OLD_JAVA = b"class A {\n  void old() { int x = ; }\n  int good() {\n    return 1;\n  }\n}\n"


@pytest.mark.parametrize(
    ("path", "after", "line"),
    [
        ("a.py", b"def f():\nreturn 1\n", 2),
        ("a.py", b"x = 1\nreturn x\n", 2),
        ("a.cs", b"class A {\n  int F() { return 1 }\n}\n", 2),
        ("A.java", b"class A {\n  int f() { return (1; }\n}\n", 2),
        ("a.js", b"let a = 1;\nlet b = ;\n", 2),
        ("a.ts", b"let a = 1;\nlet b: = 2;\n", 2),
    ],
)
def test_a_new_error_is_placed(path, after, line):
    error = new_syntax_errors(path, b"", after)[0]
    assert (error.path, error.line) == (path, line)


def test_a_file_without_a_parser_is_not_judged():
    assert new_syntax_errors("a.txt", b"", b"(") is None


@pytest.mark.parametrize(("path", "before"), [("a.py", OLD_PYTHON), ("A.java", OLD_JAVA)])
def test_old_errors_neither_block_a_fix_nor_hide_a_new_one(path, before):
    assert new_syntax_errors(path, before, b"\n\n" + before.replace(b"1", b"2")) == ()
    assert new_syntax_errors(path, before, before.replace(b"1", b"(1"))


def test_python_is_compiled_below_an_old_error():
    (error,) = new_syntax_errors("a.py", OLD_PYTHON, OLD_PYTHON.replace(b"return 1", b"break"))
    assert error.line == 9
    assert new_syntax_errors(
        "a.py", OLD_PYTHON, OLD_PYTHON.replace(b"        return", b"    return")
    )


def test_mending_one_old_error_may_uncover_the_next():
    after = OLD_PYTHON.replace(b'print "hello"', b'print("hello")')
    assert new_syntax_errors("a.py", OLD_PYTHON, after) == ()


def test_nesting_that_the_compiler_cannot_take_is_an_error():
    assert new_syntax_errors("a.py", b"", b"x = " + b"-" * 100_000 + b"1\n")
