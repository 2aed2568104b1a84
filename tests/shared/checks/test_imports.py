import pytest

from tests.support.fixes import assess_change, check_named

OTHERS = {
    "shop/tax.py": "import requests\n\nRATE = 1\n\n\ndef tax():\n    inner = 1\n",
    "shop/tax.ts": "import x from 'lodash';\nexport const rate = 1;\nconst hidden = 2;\n",
    "shop/Tax.cs": "using System.Linq;\nnamespace Shop.Taxes { }\n",
}
PATHS = (*OTHERS, "shop/__init__.py", "shop/unread.py", "shop/money/index.ts", "src/shop/Tax.java")


@pytest.mark.parametrize(
    ("suffix", "statement", "result"),
    [
        ("py", "import os.path", "passed"),
        ("py", "from requests.exceptions import Timeout", "passed"),
        ("py", "from .tax import RATE, tax as t", "passed"),
        ("py", "from shop import tax", "passed"),
        ("py", "from . import unread", "passed"),
        ("py", "from .tax import inner", "failed"),
        ("py", "from shop.taxes import RATE", "failed"),
        ("py", "from ....far import away", "failed"),
        ("py", "from .unread import thing", "not_run"),
        ("py", "import leftpad", "not_run"),
        ("py", "try:\n    from .fast import go\nexcept ImportError:\n    go = len", "not_run"),
        ("ts", "import { rate } from './tax.js';", "passed"),
        ("ts", "import money from './money';", "passed"),
        ("ts", "import fs from 'fs/promises';\nimport get from 'lodash/get';", "passed"),
        ("ts", "import { hidden } from './tax';", "failed"),
        ("js", "const taxes = require('./taxes');", "failed"),
        ("js", "const data = require('./data.json');", "not_run"),
        ("js", "import pad from 'left-pad';", "not_run"),
        ("java", "import shop.Tax;", "passed"),
        ("java", "import shop.Taxes;", "not_run"),
        ("cs", "using System.Linq;\nusing Shop.Taxes;", "passed"),
        ("cs", "using Shop.Absent;", "not_run"),
    ],
)
def test_a_new_import(suffix, statement, result):
    rest = "class A: ...\n" if suffix == "py" else "class A { }\n"

    checked = assess_change(
        f"shop/a.{suffix}", rest, f"{statement}\n{rest}", others=OTHERS, paths=PATHS
    )

    check = check_named(checked, "imports")
    assert check.result == result, check.detail
    assert [problem.line for problem in check.diagnostics] == [1] * (result == "failed")


def test_without_a_listing_a_missing_module_cannot_be_told():
    checked = assess_change("shop/a.py", "a = 1\n", "from .taxes import RATE\na = RATE\n")

    assert check_named(checked, "imports").result == "not_run"


def test_a_removed_namespace_is_left_to_the_compiler():
    checked = assess_change("A.cs", "using System.Linq;\nclass A { }\n", "class A { }\n")

    assert "`System.Linq` was still needed" in check_named(checked, "imports").detail


def test_a_name_that_another_file_imports_must_stay():
    others = {"shop/b.py": "from shop.a import tax\n"}

    checked = assess_change(
        "shop/a.py", "from .tax import tax\na = 1\n", "a = 1\n", others=others, paths=PATHS
    )

    assert [(d.path, d.line) for d in check_named(checked, "imports").diagnostics] == [
        ("shop/b.py", 1)
    ]


@pytest.mark.parametrize(("name", "result"), [("rate", "passed"), ("absent", "failed")])
def test_a_python_package_needs_no_init_file(name, result):
    others = {"tools/tax.py": "rate = 1\n"}
    rest = "class A: ...\n"

    checked = assess_change(
        "a.py", rest, f"from tools.tax import {name}\n{rest}", others=others, paths=tuple(others)
    )

    assert check_named(checked, "imports").result == result
