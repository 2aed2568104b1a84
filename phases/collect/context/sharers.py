"""Code that uses the same names as the failing line, though nothing there points to it.

That is how the writer of a bad value is found when only a field or key connects it to its reader.
It takes reading every file, so it is done for small services alone.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from phases.collect.context.definitions import WORD
from phases.collect.context.modules import is_same_family, is_worth_reading
from phases.collect.context.picks import Pick
from phases.collect.resolve.codebase import Codebase
from phases.collect.resolve.source import Source
from shared.contracts.region import Region

SMALL_SERVICE_FILES = 40
SMALL_SERVICE_BYTES = 120_000
SHARER = 0.3
SHARER_CHARACTERS = 1_200
MOST_SHARERS = 4
COMMON_USERS = 8
"""A name that more functions use says nothing."""


def small_service(codebase: Codebase, suffix: str) -> Sequence[str]:
    """All of the target's source files in this language, or none if they are many."""
    paths, size = [], 0
    for path, entry in codebase.tree.items():
        ours = is_same_family(path, f"file{suffix}") and codebase.is_targeted(path)
        if ours and is_worth_reading(codebase, path):
            paths.append(path)
            size += entry.size
            if len(paths) > SMALL_SERVICE_FILES or size > SMALL_SERVICE_BYTES:
                return ()
    return paths


def sharer_picks(
    sources: Sequence[Source], failing: Region, names: Mapping[str, float]
) -> Iterator[Pick]:
    """The functions that share the most, and the rarest, of these weighted names."""
    shared = [
        (source, function, found)
        for source in sources
        if source.editable and any(map(source.mentions, names))
        for function in source.functions
        if function != failing and (found := names.keys() & set(WORD.findall(function.text)))
    ]
    users = Counter(name for *_, found in shared for name in found)

    def score(found: set[str]) -> float:
        return sum(names[n] / users[n] for n in sorted(found) if users[n] <= COMMON_USERS)

    for source, function, found in sorted(shared, key=lambda one: -score(one[2]))[:MOST_SHARERS]:
        if score(found):
            yield Pick(source, function, SHARER, SHARER_CHARACTERS)
