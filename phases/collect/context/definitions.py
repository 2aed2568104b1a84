"""What one file has to say about some names: their definitions, and who sets and uses them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from phases.collect.context.picks import Pick
from phases.collect.context.statements import statements_of
from phases.collect.resolve.source import Source, short_name
from shared.code.regions import DECLARATIONS
from shared.contracts.region import Region

DEFINITION = 0.75
WRITER = 0.7
USER = 0.4
TYPE = 0.5
FAINTEST = 0.12
"""A lighter pick would hardly ever be packed, so it is not looked for."""
DEFINITION_CHARACTERS = 2_500
PASSAGE_CHARACTERS = 900
TYPE_CHARACTERS = 1_200
MOST_ALIKE = 3
"""Of the overloads, writers or users of one name."""
MOST_INSPECTED = 12


def definitions_in(
    source: Source, names: Mapping[str, float], calls: set[str], user: Region | None = None
) -> Iterator[Pick]:
    """`user` is the region that uses the names, if it is in this file."""
    wanted = {n: w for n, w in sorted(names.items()) if w >= FAINTEST and source.mentions(n)}
    if not wanted:
        return
    declared: dict[str, list[Region]] = {}
    for region in source.regions:
        if region.kind in DECLARATIONS and short_name(region) in wanted and region != user:
            declared.setdefault(short_name(region), []).append(region)
    for name, weight in wanted.items():
        regions = _nearest(source, declared.get(name, []), user)
        for region in regions:
            yield from _definition(source, region, weight, called=name in calls)
        holds_value = all(region.kind in ("field", "property") for region in regions)
        if holds_value and (regions or name not in calls) and weight * WRITER >= 2 * FAINTEST:
            yield from _touching(source, name, weight, user, declared=bool(regions))


def _nearest(source: Source, regions: Sequence[Region], user: Region | None) -> Sequence[Region]:
    """Those that are in scope for `user`, if any are."""
    scopes = {None, *(r.id for r in source.ancestors(user)), user.id} if user else set()
    return ([region for region in regions if region.parent in scopes] or regions)[:MOST_ALIKE]


def _definition(source: Source, region: Region, weight: float, *, called: bool) -> Iterator[Pick]:
    if region.kind != "class":
        if region.kind != "constructor" or called:
            yield Pick(source, region, weight * DEFINITION, DEFINITION_CHARACTERS)
    elif len(region.text) <= TYPE_CHARACTERS:
        yield Pick(source, region, weight * (DEFINITION if called else TYPE), TYPE_CHARACTERS)
    elif called:
        makers = [r for r in source.functions if r.parent == region.id and r.kind == "constructor"]
        for maker in makers[:MOST_ALIKE]:
            yield Pick(source, maker, weight * DEFINITION, DEFINITION_CHARACTERS)


def _touching(
    source: Source, name: str, weight: float, user: Region | None, *, declared: bool
) -> Iterator[Pick]:
    """The functions that set a field, and a few that read it: they show what it may hold."""
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    sets = re.compile(rf"{word.pattern}(?:[ :\[][^=\n]{{0,80}})?=(?!=)")
    family = source.class_of(user) if user else None
    functions = [
        f for f in source.functions if f != user and name in f.text and word.search(f.text)
    ]
    functions.sort(key=lambda f: (not sets.search(f.text), source.class_of(f) != family))
    writers, users = [], []
    for function in functions[:MOST_INSPECTED]:
        if short_name(function) == name:
            continue
        statements = statements_of(source, function)
        writes = [s for s in statements if name in (s.assigned if declared else s.stored)]
        reads = [s for s in statements if name in s.variables]
        if writes:
            share = weight * (WRITER if function.kind == "constructor" else WRITER * 0.9)
            writers.append(Pick(source, function, share, PASSAGE_CHARACTERS, writes[0].first_line))
        elif reads and user:
            line = reads[0].first_line
            users.append(Pick(source, function, weight * USER, PASSAGE_CHARACTERS, line))
    yield from writers[: MOST_ALIKE + 1]
    yield from users[:MOST_ALIKE] if declared or writers else ()
