"""Paths as runtimes write them, and how they compare with a repository's."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

_SCHEME = re.compile(r"^[a-z][a-z-]+:/+(?:\([\w-]+\)/)?")
_PYTHON_HOME = re.compile(r"python\d[\d.]*|pypy\d?[\d.]*", re.IGNORECASE)
_PACKAGE_FOLDERS = {"site-packages", "dist-packages", "__pypackages__"}

# The folders that hosts and Dockerfiles copy an application into.
_DEPLOYMENT_FOLDERS = {
    "_", "app", "application", "code", "opt", "repository", "s", "service", "source", "src", "srv",
    "task", "workdir", "workspace", "www", "wwwroot",
}  # fmt: skip


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    return name_of(path).partition(".")[0]


def suffix_of(path: str) -> str:
    _, dot, suffix = name_of(path).rpartition(".")
    return f".{suffix.lower()}" if dot else ""


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def split_path(written: str) -> list[str]:
    """The segments of a POSIX path, a Windows path or a module URL, without `.` and `..`."""
    path = written.replace("\\", "/")
    if scheme := _SCHEME.match(path):
        path = unquote(path[scheme.end() :].partition("?")[0])
    return [part for part in posixpath.normpath(path).split("/") if part not in ("", ".", "..")]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many leading segments agree. Windows ignores letter case, so this does too."""
    count = 0
    for ours, theirs in zip(one, other, strict=False):
        if ours.lower() != theirs.lower():
            break
        count += 1
    return count


def shared_end(one: Sequence[str], other: Sequence[str]) -> int:
    return shared_start(one[::-1], other[::-1])


def nearness(path: str, other: str) -> int:
    """How many leading folders two repository paths share."""
    return shared_start(path.split("/")[:-1], other.split("/")[:-1])


def is_deployment_root(folders: Sequence[str]) -> bool:
    # App Service unpacks an application into /tmp/<random>.
    unpacked = len(folders) == 2 and folders[0] == "tmp"
    return len(folders) <= 1 or unpacked or folders[-1].lower() in _DEPLOYMENT_FOLDERS


def installed_module(parts: Sequence[str]) -> Sequence[str] | None:
    """What follows the import root, if the path is in a Python installation."""
    for index in range(len(parts) - 2, -1, -1):
        part, above = parts[index], parts[index - 1] if index else ""
        if (
            part in _PACKAGE_FOLDERS
            or part.endswith(".egg")
            or (_PYTHON_HOME.fullmatch(part) and above.startswith("lib"))
            or (part == "Lib" and _PYTHON_HOME.fullmatch(above))
        ):
            return parts[index + 1 :]
    return None


def installed_package(parts: Sequence[str]) -> tuple[str, Sequence[str]] | None:
    """The npm package's name and the path inside it, if the path is in `node_modules`."""
    for index in range(len(parts) - 3, -1, -1):
        if parts[index] == "node_modules":
            end = index + (3 if parts[index + 1].startswith("@") else 2)
            return "/".join(parts[index + 1 : end]), parts[end:]
    return None
