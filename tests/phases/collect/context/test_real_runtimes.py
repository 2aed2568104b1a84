"""Real crashes whose cause lies in a file that the trace does not name."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.crashes import codebase_of, context_for
from tests.support.git import make_repository
from tests.support.tools import dotnet_environment, program, tool

PYTHON = {
    "main.py": "from shop.stock import find\n\n\ndef total():\n    item = find(1)\n"
    "    return item.price\n\n\ntotal()\n",
    "shop/stock.py": "def find(sku):\n    return None  # the cause\n",
}
JAVASCRIPT = {
    "main.js": "const { find } = require('./lib/stock');\nasync function total() {\n"
    "  const item = await find(1);\n  return item.price;\n}\ntotal();\n",
    "lib/stock.js": "exports.find = async (sku) => {\n  return null; // the cause\n};\n",
}
TYPESCRIPT = {
    "tsconfig.json": json.dumps(
        {"compilerOptions": {"module": "commonjs", "rootDir": "src", "outDir": "dist"}}
    ),
    "src/main.ts": "import { find } from './stock';\ninterface Unused {\n  a: 1;\n  b: 2;\n}\n\n\n"
    "function total() {\n  const item = find(1);\n  return item.price;\n}\ntotal();\n",
    "src/stock.ts": "export function find(sku: number): any {\n  return null; // the cause\n}\n",
}
JAVA = {
    "shop/Main.java": "package shop;\nclass Main {\n  static Stock shelf = new Stock();\n"
    "  static void total() {\n    Runnable r = () -> shelf.find(1).length();\n    r.run();\n  }\n"
    "  public static void main(String[] a) { total(); }\n}\n",
    "shop/Stock.java": "package shop;\nclass Stock {\n"
    "  String find(int sku) { return null; /* the cause */ }\n}\n",
}
CSHARP = {
    "Cart.cs": "using System.Threading.Tasks;\nnamespace Shop;\nclass Cart\n{\n"
    "    static async Task<int> total()\n    {\n        var item = await Stock.Find(1);\n"
    "        return item.Length;\n    }\n    static async Task Main()\n    {\n"
    "        try { await total(); } catch (System.Exception e) { System.Console.Write(e); }\n"
    "    }\n}\n",
    "Stock.cs": "using System.Threading.Tasks;\nnamespace Shop;\nclass Stock\n{\n"
    "    public static async Task<string> Find(int sku) { return null; /* the cause */ }\n}\n",
}


def run(folder, *command, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    return done.stdout + done.stderr


def crash_python(folder):
    return run(folder, sys.executable, "main.py")


def crash_javascript(folder):
    return run(folder, program("node"), "main.js")


def crash_typescript(folder):
    run(folder, tool("typescript") / "node_modules/.bin/tsc", check=True)
    return run(folder, program("node"), "dist/main.js")


def crash_java(folder):
    run(folder, program("javac"), *JAVA, check=True)
    return run(folder, program("java"), "shop.Main")


def crash_csharp_without_symbols(folder):
    environment = os.environ | dotnet_environment()
    root = Path(environment["DOTNET_ROOT"])
    compiler = next(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    libraries = root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/System.[RC][uo]n*.dll")
    options = ["-out:Shop.dll", *(f"-r:{library}" for library in libraries), *CSHARP]
    run(folder, root / "dotnet", compiler, *options, env=environment, check=True)
    runtime = {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
    (folder / "Shop.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": runtime}))
    return run(folder, root / "dotnet", "Shop.dll", env=environment)


@pytest.mark.parametrize(
    ("files", "crash"),
    [
        (PYTHON, crash_python),
        (JAVASCRIPT, crash_javascript),
        (TYPESCRIPT, crash_typescript),
        (JAVA, crash_java),
        (CSHARP, crash_csharp_without_symbols),
    ],
)
def test_the_failing_function_and_the_cause_are_shown(tmp_path, files, crash):
    repository = make_repository(tmp_path / "repository", files)
    deployed = shutil.copytree(repository, tmp_path / "deployed")
    context = context_for(codebase_of(repository), crash(deployed))
    failing = next(r for r in context.regions if r.id == context.incidents[0].site.region)
    assert failing.name.endswith("total")
    assert any("the cause" in region.text and region.editable for region in context.regions)
