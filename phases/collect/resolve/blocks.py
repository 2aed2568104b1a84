"""Regions that are cut by lines rather than by the syntax tree."""

import hashlib

from shared.contracts.region import Region


def lines_of(region: Region, content: bytes, first: int, last: int) -> Region:
    """Some whole lines of a region of `content`."""
    lines = content[region.start_byte : region.end_byte].split(b"\n")
    kept = slice(first - region.first_line, last - region.first_line + 1)
    start = region.start_byte + sum(len(line) + 1 for line in lines[: kept.start])
    end = start + len(b"\n".join(lines[kept]).removesuffix(b"\r"))
    text = "\n".join(region.text.split("\n")[kept]).removesuffix("\r")
    return as_block(region.but(first_line=first, last_line=last, text=text), start, end)


def as_block(region: Region, start_byte: int, end_byte: int) -> Region:
    """`region` has the block's lines and text already. The id comes from the text alone."""
    digest = hashlib.sha256(f"{region.path}:{region.text}".encode(errors="replace")).hexdigest()
    return region.but(
        id=f"{region.id.rpartition('-')[0] or 'block'}-{digest[:4]}",
        kind="block",
        parent=region.parent if region.kind == "block" else region.id,
        start_byte=start_byte,
        end_byte=end_byte,
    )
