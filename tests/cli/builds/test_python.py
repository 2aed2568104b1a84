import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from shared.checks.assess import assess
from shared.code.regions import file_region
from shared.contracts.context import Context, ContextIncident, RegressionSlot, Site, SourceFile
from shared.contracts.reply import Edit, Fix
from shared.repository.local import LocalRepository
from tests.support.builds import Verifying, check, places, results
from tests.support.git import git, make_repository, write_files

CART = 'def total(cart):\n    return len(cart["items"])\n'
FIXED = 'def total(cart):\n    return len(cart.get("items", []))\n'
WRONG = "def total(cart):\n    return len(carts)\n"
IMPORT = "import pytest\nfrom cart import total\n\n"
TESTS = IMPORT + 'def test_one():\n    assert total({"items": [1]}) == 1\n'
SLOT = "tests/test_regression.py"


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"cart.py": CART, "tests/test_cart.py": TESTS})


def test_sources_without_a_project_file_are_compiled(shop):
    with Verifying(shop, "build") as verify:
        broken = verify({"cart.py": CART + "return 1\n"})
        good = verify({"cart.py": FIXED})
    assert (places(broken), broken.proof) == ([("cart.py", 3, "SyntaxError")], "static")
    assert (results(good), good.proof) == ({"build": "passed", "tests": "not_run"}, "build")


def test_only_new_failures_are_blamed(tmp_path, either_way):
    old = TESTS + "\ndef test_broken_already():\n    assert False\n"
    shop = make_repository(tmp_path / "shop", {"cart.py": CART, "tests/test_cart.py": old})
    with Verifying(shop, "tests") as verify:
        wrong, good = verify({"cart.py": WRONG}), verify({"cart.py": FIXED})
    assert places(wrong) == [("cart.py", 2, "test_failed")]
    assert "NameError" in check(wrong, "tests").diagnostics[0].message
    assert good.proof == "tests"
    assert check(good, "tests").detail == "1 test(s) pass; 1 fail without the change too."
    assert git(shop, "status", "--porcelain", "--ignored") == ""


def test_a_fix_that_ends_the_run_early_has_not_passed(shop):
    with Verifying(shop, "tests") as verify:
        assert results(verify({"cart.py": "import os\nos._exit(0)\n"}))["tests"] == "failed"


def test_no_tests_is_not_a_pass(tmp_path):
    with Verifying(make_repository(tmp_path / "shop", {"cart.py": CART}), "tests") as verify:
        checked = verify({"cart.py": FIXED})
    assert (results(checked)["tests"], checked.proof) == ("not_run", "build")


def test_a_regression_test_is_proof_if_it_fails_before_and_passes_after(shop):
    test = IMPORT + "def test_empty():\n    assert total({}) == 0\n"
    with Verifying(shop, "tests") as verify:
        checked = verify({"cart.py": FIXED}, test=(SLOT, test))
    assert (checked.proof, checked.fix.regression_test) == ("regression_test", test)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("assert total({'items': []}) == 0", "does not fail without the fix"),
        ("with pytest.raises(KeyError): total({'items': []})", "not with the incident's exception"),
        ("assert total({}) == 1", "still fails with the fix"),
        ("total({}); pytest.skip()", "skipped"),
        ("assert total({", "does not compile"),
    ],
)
def test_a_regression_test_that_proves_nothing_is_dropped(shop, body, why):
    with Verifying(shop, "tests") as verify:
        checked = verify({"cart.py": FIXED}, test=(SLOT, f"{IMPORT}def test_it():\n    {body}\n"))
    assert (checked.passed, checked.proof, checked.fix.regression_test) == (True, "tests", None)
    assert why in checked.notes[0]


def test_at_level_build_a_regression_test_is_only_compiled(shop):
    with Verifying(shop, "build") as verify:
        kept = verify({"cart.py": FIXED}, test=(SLOT, "assert False\n"))
        dropped = verify({"cart.py": FIXED}, test=(SLOT, "def (\n"))
    assert kept.fix.regression_test and results(kept)["regression_test"] == "not_run"
    assert (dropped.proof, dropped.fix.regression_test) == ("build", None)


def make_environment(shop, pth):
    """The project's own virtual environment, which borrows pytest from ours."""
    venv.create(shop / ".venv", symlinks=True)
    [packages] = (shop / ".venv").glob("lib/*/site-packages")
    write_files(packages, {"shop.pth": f"{sysconfig.get_path('purelib')}\n{pth}\n"})
    return packages


FINDER = """
import importlib.util, sys
MAPPING = {"cart": %r}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(("folder", "hook"), [("lib/cart", False), ("lib/renamed", True)])
def test_an_editable_install_does_not_lead_tests_to_the_unfixed_code(
    tmp_path, either_way, folder, hook
):
    source = f"{folder}/__init__.py"
    files = {
        source: CART,
        "tests/test_cart.py": "import only_here\n" + TESTS,
        ".gitignore": ".venv",
    }
    shop = make_repository(tmp_path / "shop", files)
    packages = make_environment(shop, "import __editable___shop_finder" if hook else shop / "lib")
    write_files(
        packages, {"only_here.py": "", "__editable___shop_finder.py": FINDER % str(shop / folder)}
    )
    with Verifying(shop, "tests") as verify:
        assert results(verify({source: WRONG}))["tests"] == "failed"


def test_an_isolated_install_of_tracemend_is_not_the_users_python(shop, tmp_path, monkeypatch):
    own = tmp_path / "pipx"
    venv.create(own, symlinks=True)
    (own / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(own))
    monkeypatch.setenv("PATH", str(own / "bin"), prepend=":")
    with Verifying(shop, "tests") as verify:
        assert verify({"cart.py": FIXED}).proof == "tests"


def test_the_build_gets_true_secrets_and_diagnostics_do_not(tmp_path):
    source = 'db_password = "plum-tree-42"\n' + CART
    test = "import cart\n\ndef test_it():\n    assert cart.db_password == 'plum-' + 'tree-42'\n"
    shop = make_repository(tmp_path / "shop", {"cart.py": source, "test_cart.py": test})
    with Verifying(shop, "tests") as verify:
        good = verify({"cart.py": source.replace(CART, FIXED)})
        telling = verify({"cart.py": source + "int(db_password)\n"})
    assert good.proof == "tests"
    assert "invalid literal" in check(telling, "tests").diagnostics[0].message
    assert b"plum-tree-42" not in telling.encode()


def test_any_repository_can_be_built(shop):
    class Remote:
        tree, read = LocalRepository(shop).tree, LocalRepository(shop).read

    with Verifying(shop, "tests", repository=Remote) as verify:
        assert verify({"cart.py": FIXED}).proof == "tests"


def test_a_working_tree_is_built_with_its_uncommitted_files(shop):
    write_files(shop, {"tests/test_new.py": TESTS})
    with Verifying(shop, "tests", repository=Path(shop)) as verify:
        assert check(verify({"cart.py": FIXED}), "tests").detail == "2 test(s) pass."


def test_a_dropped_regression_test_leaves_the_diff(shop):
    region = file_region("cart.py", CART.encode())
    incident = ContextIncident(
        fingerprint="f",
        exception_type="KeyError",
        count=1,
        frames=(),
        site=Site(path="cart.py", region=region.id, code_hash=""),
        regression_slot=RegressionSlot(path=SLOT, pattern_path="tests/test_cart.py", pattern=TESTS),
    )
    edits = (Edit(region=region.id, replacement=FIXED),)
    fix = Fix(incidents=("f",), title="Fix it", confidence="high", edits=edits)
    with Verifying(shop, "tests") as verify:
        files = {"cart.py": SourceFile(content=CART.encode())}
        context = Context(
            commit=verify.commit, incidents=(incident,), regions=(region,), files=files
        )
        assessed = assess(context, fix.but(regression_test=TESTS))
        checked = verify.verifier(context, assessed.checked, assessed.files)
    assert SLOT in assessed.checked.diff
    assert checked.diff == assess(context, fix).checked.diff
