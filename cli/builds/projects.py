"""Which project a changed file belongs to."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

Kind = Literal["dotnet", "gradle", "maven", "javac", "node", "python", "unknown"]

_MARKERS: dict[str, Kind] = {
    ".csproj": "dotnet",
    "build.gradle": "gradle",
    "build.gradle.kts": "gradle",
    "pom.xml": "maven",
    "tsconfig.json": "node",
    "package.json": "node",
    "pyproject.toml": "python",
    "setup.py": "python",
    "setup.cfg": "python",
    "pytest.ini": "python",
    "tox.ini": "python",
    "requirements.txt": "python",
}
SCRIPTS = (".js", ".mjs", ".cjs")
TYPED_SCRIPTS = (".ts", ".tsx", ".mts", ".cts")
_KINDS: dict[str, tuple[Kind, ...]] = {
    ".cs": ("dotnet",),
    ".java": ("gradle", "maven"),
    ".py": ("python",),
    **dict.fromkeys((*SCRIPTS, *TYPED_SCRIPTS, ".jsx"), ("node",)),
}
_PACKAGE = re.compile(r"^\ufeff?[ \t]*+package\s++([\w.]++)\s*+;", re.MULTILINE)


class Project(NamedTuple):
    kind: Kind
    folder: str
    """Empty for the repository's root."""
    file: str = ""
    """The path of the project file, if there is one."""


class Projects:
    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self._by_folder: dict[str, list[Project]] = {}
        for path in sorted(paths):
            folder, _, name = path.rpartition("/")
            if kind := _MARKERS.get(name) or _MARKERS.get(PurePosixPath(name).suffix):
                self._by_folder.setdefault(folder, []).append(Project(kind, folder, path))

    def nearest(self, path: str) -> Project:
        """Of the file's own language; for a file that is not code, of any."""
        suffix = PurePosixPath(path).suffix
        kinds = _KINDS.get(suffix, tuple(_MARKERS.values()))
        for folder in ancestors(path):
            found = [
                project for project in self._by_folder.get(folder, []) if project.kind in kinds
            ]
            if found:
                return min(found, key=lambda project: kinds.index(project.kind))
        if suffix == ".java":
            source = (self._read(path) or b"").decode(errors="replace")
            return Project("javac", package_root(path, source))
        return Project(kinds[0] if kinds in (("python",), ("node",)) else "unknown", "")


def is_code(path: str) -> bool:
    return PurePosixPath(path).suffix in _KINDS


def ancestors(path: str) -> list[str]:
    """The folders that hold `path`, nearest first. The root is the empty text."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in reversed(range(len(parts)))]


def upward(folder: str) -> list[str]:
    """The folder itself, then its ancestors."""
    return [folder, *ancestors(folder)] if folder else [""]


def inside(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def package_root(path: str, java: str) -> str:
    """The folder in which a Java file's package starts."""
    folder = path.rpartition("/")[0]
    package = _PACKAGE.search(java)
    if package:
        return f"/{folder}".removesuffix("/" + package[1].replace(".", "/")).lstrip("/")
    return folder
