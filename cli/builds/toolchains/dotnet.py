"""C# projects."""

import os
import posixpath
import re
from pathlib import Path

from cli.builds.projects import Project
from cli.builds.recipe import Recipe, installation, require
from cli.builds.scratch import Scratch

_REFERENCE = re.compile(r"""<ProjectReference\s[^<>]{0,500}?Include\s*+=\s*+["']([^"'<>]++)""")
_TEST_PROJECT = re.compile(
    r"""["'](?:Microsoft\.NET\.Test\.Sdk|xunit|NUnit|MSTest|TUnit)|<IsTestProject>true""", re.I
)


def dotnet_recipe(project: Project, scratch: Scratch, *, tests: bool) -> Recipe:
    program = require("dotnet")
    tested = _test_projects(project, scratch) if tests else []
    packages = Path(os.environ.get("NUGET_PACKAGES") or Path.home() / ".nuget/packages")

    def dotnet(verb: str, file: str, *options: str) -> tuple[str, ...]:
        return (str(program), verb, str(scratch.tree / file), "--disable-build-servers", *options)

    def test(_: str | None) -> list[tuple[str, ...]]:
        return [dotnet("test", file, "--no-restore") for file in tested]

    restored = dict.fromkeys([project.file, *tested])
    return Recipe(
        tool="dotnet build",
        folder=project.folder,
        restore=[dotnet("restore", file, "-p:NuGetAudit=false") for file in restored],
        build=lambda _: [dotnet("build", project.file, "--no-restore")],
        test=test if tested else None,
        no_tests=f"No test project refers to {project.file}.",
        environment={"NUGET_PACKAGES": str(packages)} if packages.is_dir() else {},
        readable=installation(program),
        caches=[packages],
    )


def _test_projects(project: Project, scratch: Scratch) -> list[str]:
    """Those that refer to the project, directly or through others."""
    texts = {path: scratch.text(path) for path in scratch.source.paths if path.endswith(".csproj")}
    references = {
        path: {
            posixpath.normpath(posixpath.join(posixpath.dirname(path), target.replace("\\", "/")))
            for target in _REFERENCE.findall(text)
        }
        for path, text in texts.items()
    }
    users = [project.file]
    for used in users:
        users.extend([path for path in texts if used in references[path] and path not in users])
    return sorted(path for path in users if _is_test_project(path, texts.get(path, "")))


def _is_test_project(path: str, text: str) -> bool:
    # The test packages may come from a Directory.Build.props, which leaves only the name.
    return bool(_TEST_PROJECT.search(text)) or path.endswith(("Tests.csproj", ".Test.csproj"))
