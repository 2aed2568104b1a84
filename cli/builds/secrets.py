"""A build runs on the true files, so its output can show a value that the model must not see."""

from collections.abc import Iterable, Sequence

from shared.contracts.checks import Check
from shared.secrets.masks import MASK, mask

_SHORTEST_VALUE = 4


def masked_values(originals: Iterable[bytes]) -> list[str]:
    """What masking hides in these files, longest first. Masking keeps every line in its place."""
    values: set[str] = set()
    for original in originals:
        true_lines = original.decode(errors="replace").split("\n")
        masked_lines = mask(original).decode(errors="replace").split("\n")
        for rest, masked in zip(true_lines, masked_lines, strict=False):
            lead, *pieces = MASK.split(masked)
            rest = rest.removeprefix(lead)
            for piece in pieces:
                value, _, rest = rest.partition(piece) if piece else (rest, "", "")
                values.add(value)
    return sorted((v for v in values if len(v) >= _SHORTEST_VALUE), key=len, reverse=True)


def without_values(check: Check, values: Sequence[str]) -> Check:
    def hidden(text: str) -> str:
        for value in values:
            text = text.replace(value, "[secret]")
        return text

    diagnostics = tuple(one.but(message=hidden(one.message)) for one in check.diagnostics)
    return check.but(detail=hidden(check.detail), diagnostics=diagnostics)
