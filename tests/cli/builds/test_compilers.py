"""The real dotnet, javac, tsc and node. Maven and Gradle are scripts that stand for wrappers."""

import shutil
from pathlib import Path

import pytest

from cli.builds.projects import Project, Projects
from tests.support.builds import Verifying, check, places, results
from tests.support.git import make_repository, write_files
from tests.support.tools import dotnet_environment, program, tool

NO_FEEDS = "<configuration><packageSources><clear/></packageSources></configuration>"
CSPROJ = """<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>%s</Project>"""
CSHARP = "class Cart {\n  int First(int[] items) => items[0];\n}\n"
JAVA = "package com.shop;\nclass Cart {\n  int total() { return 1; }\n}\n"
JAVA_PATH = "src/com/shop/Cart.java"


@pytest.fixture
def dotnet(monkeypatch, tmp_path):
    for name, value in dotnet_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("NUGET_PACKAGES", str(tmp_path / "no-packages"))


def test_dotnet_misses_an_import_and_then_builds(tmp_path, dotnet, confined):
    files = {"NuGet.Config": NO_FEEDS, "Api/Api.csproj": CSPROJ % "", "Api/Cart.cs": CSHARP}
    first = CSHARP.replace("items[0]", "items.FirstOrDefault()")
    with Verifying(make_repository(tmp_path / "shop", files), "tests") as verify:
        lacking = verify({"Api/Cart.cs": first})
        good = verify({"Api/Cart.cs": "using System.Linq;\n" + first})
    assert places(lacking) == [("Api/Cart.cs", 2, "CS1061")]
    assert (results(good), good.proof) == ({"build": "passed", "tests": "not_run"}, "build")


def test_a_package_that_cannot_be_restored_is_not_run(tmp_path, dotnet):
    package = '<ItemGroup><PackageReference Include="Shop.Private" Version="1.0.0"/></ItemGroup>'
    files = {"NuGet.Config": NO_FEEDS, "Api.csproj": CSPROJ % package, "Cart.cs": CSHARP}
    with Verifying(make_repository(tmp_path / "shop", files), "build") as verify:
        build = check(verify({"Cart.cs": CSHARP + "\n"}), "build")
    assert build.result == "not_run"
    assert "NU1100" in build.detail


def test_a_missing_toolchain_is_not_run(tmp_path, monkeypatch):
    shop = make_repository(tmp_path / "shop", {"Api.csproj": "", "Cart.cs": CSHARP})
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with Verifying(shop, "tests") as verify:
        checked = verify({"Cart.cs": CSHARP + "\n"})
    assert {(c.result, c.detail) for c in checked.checks} == {("not_run", "dotnet is not on PATH.")}


def test_javac_sees_a_missing_import_and_a_broken_user(tmp_path, confined):
    program("javac")
    user = "package com.shop;\nclass Till {\n  int due = new Cart().total();\n}\n"
    files = {JAVA_PATH: JAVA, "src/com/shop/Till.java": user}
    listed = JAVA.replace("return 1", "return List.of().size()")
    with Verifying(make_repository(tmp_path / "my shop", files), "build") as verify:
        lacking = verify({JAVA_PATH: listed.replace("total()", "total(int tax)")})
        good = verify({JAVA_PATH: listed.replace(";\n", "; import java.util.List;\n", 1)})
    assert places(lacking) == [(JAVA_PATH, 3, ""), ("src/com/shop/Till.java", 3, "")]
    assert good.proof == "build"


TYPESCRIPT = {
    "web/tsconfig.json": '{"compilerOptions": {"strict": true}, "include": ["src"]}',
    "web/src/tax.ts": "export const tax = 1;\n",
    "web/src/cart.ts": "export const total = 2;\n",
    "web/tools/seed.ts": "export const seed = 3;\n",
    ".gitignore": "node_modules",
}


def typescript_project(tmp_path, extra=None):
    shop = make_repository(tmp_path / "shop", TYPESCRIPT | (extra or {}))
    (shop / "web/node_modules").symlink_to(tool("typescript") / "node_modules")
    return shop


def test_tsc_misses_an_import_and_then_builds(tmp_path, confined):
    taxed = "export const total = 2 + tax;\n"
    with Verifying(typescript_project(tmp_path), "build") as verify:
        lacking = verify({"web/src/cart.ts": taxed})
        good = verify({"web/src/cart.ts": 'import { tax } from "./tax";\n' + taxed})
        left_out = verify({"web/tools/seed.ts": "nonsense;\n"})
    assert places(lacking) == [("web/src/cart.ts", 1, "TS2304")]
    assert check(good, "build").detail == "It builds with tsc."
    assert results(left_out)["build"] == "not_run"


def test_a_build_that_was_broken_blames_only_new_errors(tmp_path):
    broken = "export const total: string = 2;\n"
    with Verifying(typescript_project(tmp_path, {"web/src/cart.ts": broken}), "build") as verify:
        moved = verify({"web/src/cart.ts": "\n" + broken})
        worse = verify({"web/src/cart.ts": broken + "missing();\n"})
    assert (moved.passed, results(moved)["build"]) == (True, "not_run")
    assert places(worse) == [("web/src/cart.ts", 2, "TS2304")]


def test_npm_tests_use_a_copy_of_the_workspaces_packages(tmp_path, either_way):
    program("npm")
    head = "const {test} = require('node:test');\nconst total = require('cart');\n"
    writes = "require('fs').writeFileSync(require.resolve('left-pad'), 'spoilt');\n"
    files = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "cart/index.js": "module.exports = (cart) => cart.items.length;\n",
        "test/cart.test.js": head + writes + "test('one', () => { total({items: [1]}); });\n",
        ".gitignore": "node_modules",
    }
    shop = make_repository(tmp_path / "shop", files)
    write_files(shop, {"node_modules/left-pad/index.js": "intact"})
    (shop / "node_modules/cart").symlink_to(shop / "cart")
    regression = ("test/empty.test.js", head + "test('empty', () => { total({}); });\n")
    with Verifying(shop, "tests") as verify:
        unparsed = verify({"cart/index.js": "\nmodule.exports = ;\n"})
        wrong = verify({"cart/index.js": "module.exports = (cart) => carts.length;\n"})
        fix = {"cart/index.js": "module.exports = (cart) => cart.items?.length ?? 0;\n"}
        good = verify(fix, test=regression, exception="TypeError")
    assert places(unparsed) == [("cart/index.js", 2, "SyntaxError")]
    assert places(wrong) == [("cart/index.js", 1, "test_failed")]
    assert good.proof == "regression_test"
    assert (shop / "node_modules/left-pad/index.js").read_text() == "intact"


@pytest.mark.parametrize(
    ("project_file", "wrapper", "sample", "asked"),
    [
        ("pom.xml", "mvnw", "maven", "--projects api --also-make --offline test-compile"),
        ("build.gradle.kts", "gradlew", "gradle", "--offline testClasses"),
    ],
)
def test_a_wrapper_goes_first(tmp_path, monkeypatch, project_file, wrapper, sample, asked):
    program("java")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    path = "api/src/main/java/com/shop/Cart.java"
    recorded = (Path(__file__).parents[2] / f"shared/diagnostics/samples/{sample}.txt").read_text()
    script = f"""root=$(dirname "$0")
        case "$*" in *"{asked}") ;; *) exit 0;; esac
        if grep -q List "$root/{path}"; then cat "$root/output"; exit 1; fi"""
    files = {
        wrapper: script,
        "output": recorded.replace("shop/src/", "shop/api/src/"),
        project_file: "<module>api</module>",
        f"api/{project_file}": "",
        path: JAVA,
    }
    with Verifying(make_repository(tmp_path / "shop", files), "build") as verify:
        assert places(verify({path: JAVA + "List"})) == [(path, 3, "")]


@pytest.mark.parametrize(
    ("path", "project"),
    [
        ("src/Api/Web/A.cs", Project("dotnet", "src/Api", "src/Api/Api.csproj")),
        ("src/Api/wwwroot/a.js", Project("node", "", "package.json")),
        ("src/Api/tool.py", Project("python", "")),
        ("jvm/src/A.java", Project("gradle", "jvm", "jvm/build.gradle")),
        ("old/com/shop/Cart.java", Project("javac", "old")),
        ("jvm/src/app.properties", Project("gradle", "jvm", "jvm/build.gradle")),
        ("loose/A.cs", Project("unknown", "")),
    ],
)
def test_the_nearest_project_of_the_files_language(path, project):
    paths = ["package.json", "All.txt", "src/Api/Api.csproj", "jvm/pom.xml", "jvm/build.gradle"]
    assert Projects(paths, lambda _: JAVA.encode()).nearest(path) == project


def test_a_runner_that_reports_no_test_has_passed_none(tmp_path, monkeypatch):
    program("java")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    shop = make_repository(tmp_path / "shop", {"pom.xml": "", "mvnw": "exit 0", JAVA_PATH: JAVA})
    with Verifying(shop, "tests") as verify:
        assert results(verify({JAVA_PATH: JAVA + "\n"})) == {"build": "passed", "tests": "not_run"}
