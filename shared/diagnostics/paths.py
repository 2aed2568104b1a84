"""From the paths that tools print to the repository's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

_INSTALLED = re.compile(r"(?:^|/)(?:site-packages|dist-packages|node_modules|[Ll]ib/python\d)")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")

_JVM_FRAME = re.compile(r"\s*+at ([^\s(]++)\(([\w$]++\.(?:java|kt)):(\d{1,9})\)")
_DOTNET_FRAME = re.compile(r"(.+):line (\d{1,9})$")
_PYTHON_FRAME = re.compile(r'\s*+(?:E\s++)?File "([^"]++)", line (\d{1,9})')
_PYTEST_FRAME = re.compile(r"((?:[A-Za-z]:)?[^:\s][^:]*+)(?<=\.py):(\d{1,9}):")
_NODE_FRAME = re.compile(r"(.+\.[cm]?[jt]sx?):(\d{1,9})(?::\d++)?[)']?$")
_NODE_LEAD = re.compile(r"\s*+(?:at |\u276f (?:\S++ )?|location: '|# )?(?:async )?")


class RepositoryPaths:
    def __init__(self, paths: Iterable[str], folder: str = "") -> None:
        """`folder` is where the tool ran, if that is known."""
        self._folder = folder
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._known: dict[str, str | None] = {}
        for path in paths:
            self._by_name[path.rpartition("/")[2]].append(path)

    def find(self, printed: str) -> str | None:
        """None if the file is not the repository's, or could be one of several."""
        if printed not in self._known:
            path = unquote(printed[7:]) if printed.startswith("file://") else printed
            self._known[printed] = self._search(path.replace("\\", "/").removeprefix("./"))
        return self._known[printed]

    def _search(self, printed: str) -> str | None:
        candidates = self._by_name.get(printed.rpartition("/")[2], [])
        if _INSTALLED.search(printed):
            return None
        if not _ABSOLUTE.match(printed):
            for exact in (f"{self._folder}/{printed}", printed):
                if exact in candidates:
                    return exact
            longer = [path for path in candidates if path.endswith(f"/{printed}")]
            if longer:
                nearby = [path for path in longer if path.startswith(f"{self._folder}/")] or longer
                return nearby[0] if len(nearby) == 1 else None
        shorter = (path for path in candidates if printed.endswith(f"/{path}"))
        return max(shorter, key=len, default=None)

    def innermost_frame(self, lines: Iterable[str]) -> tuple[str, int] | None:
        """The place in the repository that is nearest to the throw of a stack trace."""
        place = None
        for printed, number in _frames(lines):
            if path := self.find(printed):
                place = path, int(number)
                if not path.endswith(".py"):  # Only Python prints the innermost frame last.
                    break
        return place


def _frames(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        if found := _JVM_FRAME.match(line):
            package = found[1].rpartition("/")[2].split(".")[:-2]
            yield "/".join([*package, found[2]]), found[3]
        elif found := (
            _PYTHON_FRAME.match(line)
            or _PYTEST_FRAME.match(line)
            or _DOTNET_FRAME.match(line.partition(") in ")[2])
            or _NODE_FRAME.match(_NODE_LEAD.sub("", line, count=1).split(" (", 1)[-1])
        ):
            yield found[1], found[2]
