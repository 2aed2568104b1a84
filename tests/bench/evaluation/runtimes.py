"""Runs a case's hidden test against a copy of its service, with the real compiler and runtime.

The test is a host program beside the service. On the unchanged code it dies of the production
exception, so what it prints is the case's trace.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.git import write_files
from tests.support.tools import dotnet_environment, program, tool

FINISHED = "every check passed"
MISMATCH = "hidden check failed"
TIMEOUT_SECONDS = 300

CSPROJ = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <Nullable>enable</Nullable>
  </PropertyGroup>
</Project>
"""
NO_FEEDS = "<configuration><packageSources><clear/></packageSources></configuration>\n"
COMPILER_OPTIONS = {"strict": True, "target": "es2022", "module": "nodenext", "sourceMap": True}
TSCONFIG = {"compilerOptions": COMPILER_OPTIONS | {"rootDir": "src", "outDir": "dist"}}
PACKAGE = '{"name": "service", "private": true}\n'
PROJECT_FILES = {
    "python": {"pyproject.toml": '[project]\nname = "service"\nversion = "1.0"\n'},
    "javascript": {"package.json": PACKAGE},
    "typescript": {"package.json": PACKAGE, "tsconfig.json": json.dumps(TSCONFIG)},
    "java": {},
    "csharp": {"Service.csproj": CSPROJ, "NuGet.Config": NO_FEEDS},
}

# Python quotes each frame's line, so the host's own frames are left out of the traceback.
PYTHON_HOST = """import sys, traceback
def report(kind, error, frames):
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    traceback.print_exception(kind, error, frames)
sys.excepthook = report
sys.path.insert(0, "app")
def same(actual, expected):
    assert actual == expected, f"<mismatch>: {actual!r} is not {expected!r}"
<test>
print("<finished>")
"""
NODE_HOST = """const load = (name) => require(`../app/${process.argv[2]}/${name}`);
function same(actual, expected) {
  const message = `<mismatch>: ${JSON.stringify(actual)} is not ${JSON.stringify(expected)}`;
  require("node:assert").deepStrictEqual(actual, expected, message);
}
async function serve() {
<test>
}
serve().then(
  () => console.log("<finished>"),
  (error) => { console.error(error.stack); process.exitCode = 1; },
);
"""
JAVA_HOST = """import java.util.*;
public class Host {
  static void same(Object actual, Object expected) {
    if (!expected.equals(actual)) {
      throw new AssertionError("<mismatch>: " + actual + " is not " + expected);
    }
  }
  public static void main(String[] arguments) {
<test>
    System.out.println("<finished>");
  }
}
"""
CSHARP_HOST = """global using System;
global using System.Collections.Generic;
global using System.IO;
global using System.Linq;
global using System.Net.Http;
global using System.Threading;
global using System.Threading.Tasks;
try {
<test>
} catch (Exception error) {
  Console.Error.WriteLine(error);
  return 1;
}
Console.WriteLine("<finished>");
return 0;
static void Same<T>(T actual, T expected) {
  if (!Equals(actual, expected)) throw new Exception($"<mismatch>: {actual} is not {expected}");
}
"""


@dataclass(frozen=True)
class Ran:
    compiled: bool
    output: str

    @property
    def passed(self):
        return self.compiled and self.output.rstrip().endswith(FINISHED)


def toolchain_environment(language):
    """What puts the language's tools on PATH."""
    if language == "csharp":
        return dotnet_environment()
    folder = Path(sys.executable).parent
    if language == "typescript":
        folder = tool("typescript") / "node_modules/.bin"
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def run_hidden_test(case, files):
    # The service may hold model-written code, which must find no key in its environment.
    environment = toolchain_environment(case.language) | {"LANG": "C.UTF-8"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        write_files(folder / "app", PROJECT_FILES[case.language] | files)
        host, template, commands = _RUNTIMES[case.language](folder)
        text = template.replace("<mismatch>", MISMATCH).replace("<finished>", FINISHED)
        write_files(folder, {host: text.replace("<test>", case.hidden)})
        for command in commands:
            code, output = _run(command, folder, environment | {"HOME": name})
            if code:
                break
        return Ran(command is commands[-1], output.replace(str(folder), ""))


def _run(command, folder, environment):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, timeout=TIMEOUT_SECONDS, **options
        )
    except subprocess.TimeoutExpired:
        return 1, "it did not finish in time"
    return done.returncode, done.stdout


def _python(folder):
    return "host/host.py", PYTHON_HOST, [[sys.executable, "-I", "-B", folder / "host/host.py"]]


def _javascript(_):
    return "host/host.js", NODE_HOST, [[program("node"), "host/host.js", "src"]]


def _typescript(_):
    run = [program("node"), "--enable-source-maps", "host/host.js", "dist"]
    return "host/host.js", NODE_HOST, [["tsc", "-p", "app"], run]


def _java(folder):
    sources = [*folder.rglob("*.java"), "host/Host.java"]
    build = [program("javac"), "-J-XX:TieredStopAtLevel=1", "-g", "-d", "out", *sources]
    return "host/Host.java", JAVA_HOST, [build, [program("java"), "-cp", "out", "Host"]]


def _csharp(folder):
    """The compiler without MSBuild, which takes several times as long."""
    root = Path(dotnet_environment()["DOTNET_ROOT"])
    compiler = next(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    references = [f"-r:{dll}" for dll in root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll")]
    options = ["-nologo", "-debug:portable", "-nullable:enable", "-out:Host.dll", *references]
    build = ["dotnet", compiler, *options, *folder.rglob("*.cs"), "host/Host.cs"]
    runtime = {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
    write_files(folder, {"Host.runtimeconfig.json": json.dumps({"runtimeOptions": runtime})})
    return "host/Host.cs", CSHARP_HOST, [build, ["dotnet", "Host.dll"]]


_RUNTIMES = {
    "python": _python,
    "javascript": _javascript,
    "typescript": _typescript,
    "java": _java,
    "csharp": _csharp,
}
