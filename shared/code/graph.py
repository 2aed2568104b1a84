"""Which regions use which. Uses are found by name, so an overload or a namesake counts too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tree_sitter import Node

from shared.code.regions import DECLARATIONS, find_regions
from shared.code.trees import walk
from shared.contracts.region import Region
from shared.languages import language_of


def declared_name(region: Region) -> str | None:
    """The word by which code uses the region. A constructor is used through its class."""
    if region.kind not in DECLARATIONS:
        return None
    parts = region.name.split(".")
    name = parts[-2] if region.kind == "constructor" and len(parts) > 1 else parts[-1]
    return None if region.name.endswith(">") else name


class RegionGraph:
    """Over the regions of some files. Names in comments and strings are not uses."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._users: dict[str, list[Region]] = defaultdict(list)
        self._declarations: dict[str, list[Region]] = defaultdict(list)
        self._names: dict[str, list[tuple[int, str]]] = {}
        for path, source in files.items():
            regions = [r for r in find_regions(path, source) if r.kind not in ("section", "marked")]
            self._names[path] = list(_used_names(path, source)) if regions else []
            for region in regions:
                if name := declared_name(region):
                    self._declarations[name].append(region)
            for name, user in _innermost_users(regions, self._names[path]):
                self._users[name].append(user)

    def users_of(self, region: Region) -> list[Region]:
        """The innermost regions, other than itself, that name the region."""
        users = self._users.get(declared_name(region) or "", [])
        return [user for user in users if (user.path, user.id) != (region.path, region.id)]

    def used_by(self, region: Region) -> list[Region]:
        """The declarations outside the region that it names."""
        return [
            declaration
            for name in self._names_in(region)
            for declaration in self._declarations.get(name, [])
            if not _contains(region, declaration)
        ]

    def ordered(self, regions: Sequence[Region]) -> list[Region]:
        """Imports first, then each region before its users. A cycle keeps the given order."""
        waiting = sorted(regions, key=lambda region: region.kind != "imports")
        needs = {
            id(region): {id(r) for r in waiting if r is not region and declared_name(r) in names}
            for region in waiting
            for names in [() if region.kind == "imports" else self._names_in(region)]
        }
        done: list[Region] = []
        while waiting:
            placed = set(map(id, done))
            ready = next((i for i, r in enumerate(waiting) if needs[id(r)] <= placed), 0)
            done.append(waiting.pop(ready))
        return done

    def _names_in(self, region: Region) -> dict[str, None]:
        names = self._names.get(region.path, [])
        return {name: None for at, name in names if region.start_byte <= at < region.end_byte}


def _contains(outer: Region, inner: Region) -> bool:
    within = outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte
    return within and outer.path == inner.path


def _used_names(path: str, source: bytes) -> Iterator[tuple[int, str]]:
    language = language_of(path)
    declaring: set[Node | None] = set()
    for node in walk(language.parse(source).root_node) if language else ():
        if node.type.endswith(("_declaration", "_definition", "_declarator", "_signature")):
            declaring.add(node.child_by_field_name("name"))
        elif "identifier" in node.type and not node.child_count and node not in declaring:
            yield node.start_byte, source[node.start_byte : node.end_byte].decode(errors="replace")


def _innermost_users(
    regions: Sequence[Region], names: Iterable[tuple[int, str]]
) -> Iterator[tuple[str, Region]]:
    """One pass over both, which are in file order. A try block counts as its function."""
    coming = [region for region in reversed(regions) if region.kind != "try" or not region.parent]
    around: list[Region] = []
    seen: set[tuple[str, str]] = set()
    for at, name in names:
        while coming and coming[-1].start_byte <= at:
            around.append(coming.pop())
        while around and around[-1].end_byte <= at:
            around.pop()
        if around and (name, around[-1].id) not in seen:
            seen.add((name, around[-1].id))
            yield name, around[-1]
