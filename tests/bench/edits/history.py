"""Real edits: commits' changes to one file that lie within one function."""

import random
import subprocess
from dataclasses import dataclass

from shared.code.regions import CALLABLES, find_regions
from shared.contracts.region import Region
from shared.languages import language_of

MOST_LINES = 40


@dataclass(frozen=True)
class Change:
    """`before[start:stop]` became `added`. Lines have no line ends."""

    origin: str
    path: str
    before: bytes
    after: bytes
    region: Region
    start: int
    stop: int
    added: list[str]

    @property
    def lines(self):
        return lines_of(self.before)


def lines_of(source):
    return source.decode("utf-8-sig").replace("\r\n", "\n").split("\n")


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True).stdout


def changes(folder, language, count, seed):
    log = git(
        folder, "log", "-4000", "--no-merges", "--no-renames", "--raw", "--no-abbrev", "--format="
    )
    modified = []
    for row in log.decode(errors="replace").splitlines():
        facts, _, path = row.partition("\t")
        found = language_of(path)
        if facts.endswith(" M") and found and found.name == language:
            modified.append((path, *facts.split()[2:4]))
    random.Random(seed).shuffle(modified)
    result = []
    for path, old, new in modified:
        before, after = (git(folder, "cat-file", "blob", blob) for blob in (old, new))
        if change := _change(f"{old[:10]}..{new[:10]}", path, before, after):
            result.append(change)
        if len(result) == count:
            break
    return result


def _change(origin, path, before, after):
    try:
        old, new = lines_of(before), lines_of(after)
    except UnicodeDecodeError:
        return None
    if not (before and after) or b"".join(before.split()) == b"".join(after.split()):
        return None
    # Compared with their line ends, so that a commit that converts a whole file is left out.
    raw_old, raw_new = before.split(b"\n"), after.split(b"\n")
    most = min(len(old), len(new))
    start = next((i for i in range(most) if raw_old[i] != raw_new[i]), most)
    tail = next((i for i in range(most - start) if raw_old[~i] != raw_new[~i]), most - start)
    stop, added = len(old) - tail, new[start : len(new) - tail]
    if max(stop - start, len(added)) > MOST_LINES:
        return None
    around = [
        region
        for region in find_regions(path, before)
        if region.kind in CALLABLES
        and region.first_line <= start
        and stop <= region.last_line - (0 if path.endswith(".py") else 1)
        and start <= region.last_line
        and region.text.replace("\r\n", "\n").split("\n")
        == old[region.first_line - 1 : region.last_line]
    ]
    return Change(origin, path, before, after, around[-1], start, stop, added) if around else None
