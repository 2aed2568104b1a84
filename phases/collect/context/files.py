"""What a context carries for the checks alone."""

import heapq
from collections.abc import Iterable, Sequence
from functools import cache

from phases.collect.context.modules import is_same_family
from phases.collect.resolve.codebase import Codebase
from phases.collect.resolve.paths import folder_of, suffix_of
from shared.contracts.context import SourceFile
from shared.contracts.region import Region
from shared.languages import language_of

MOST_PATHS = 5_000


def whole_files(codebase: Codebase, regions: Iterable[Region]) -> dict[str, SourceFile]:
    sources = (codebase.source(path) for path in dict.fromkeys(r.path for r in regions))
    return {s.path: SourceFile(content=s.content, mode=s.mode) for s in sources if s}


def importable_paths(codebase: Codebase, files: Sequence[str]) -> tuple[str, ...]:
    """The source files in the languages of `files`; of too many, the nearest."""
    examples = {suffix_of(path): path for path in files if language_of(path)}.values()

    @cache
    def is_importable(suffix: str) -> bool:
        return any(is_same_family(f"file{suffix}", example) for example in examples)

    paths = [path for path in codebase.tree if is_importable(suffix_of(path))]
    if len(paths) > MOST_PATHS:
        near = {f"{folder}/" for path in files for folder in _folders_above(path)}

        @cache
        def closeness(folder: str) -> tuple[int, int]:
            shared = [above for above in _folders_above(f"{folder}/") if f"{above}/" in near]
            return len(shared), -folder.count("/")

        paths = heapq.nlargest(MOST_PATHS, paths, key=lambda path: closeness(folder_of(path)))
    return tuple(sorted(paths))


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[: end + 1]) for end in range(len(parts))]
