"""Words a real change as a model's edit, with or without a slip."""

import ast
import re
import textwrap
from dataclasses import dataclass, replace

from shared.code.regions import find_regions
from shared.contracts.region import Region


@dataclass(frozen=True)
class Case:
    origin: str
    slip: str
    before: bytes
    expected: bytes | None
    """None if the only right answer is a refusal."""
    region: Region
    original: str | None
    replacement: str
    first_line: int
    """Of the quote."""
    frame_line: int | None


def clean_case(change, random):
    """One in four replaces the whole function; the others quote up to two lines on each side."""
    lines, region = change.lines, change.region
    whole = random.random() < 0.25
    top, bottom = region.first_line - 1, region.last_line
    if not whole:
        top = max(change.start - random.randint(0, 2), top)
        bottom = min(change.stop + random.randint(0, 2), bottom)
        # A quote starts and ends with code, and an insertion needs a line to hold on to.
        while top >= region.first_line and (top == bottom or not lines[top].strip()):
            top -= 1
        while bottom < region.last_line and not lines[bottom - 1].strip():
            bottom += 1
    new = [*lines[top : change.start], *change.added, *lines[change.stop : bottom]]
    return Case(
        origin=f"{change.path} {change.origin}",
        slip="none",
        before=change.before,
        expected=change.after,
        region=region,
        original=None if whole else "".join(line + "\n" for line in lines[top:bottom]),
        replacement="".join(line + "\n" for line in new),
        first_line=top + 1,
        frame_line=min(change.start + 1, bottom),
    )


def _both(case, spoil):
    original = None if case.original is None else spoil(case.original)
    return replace(case, original=original, replacement=spoil(case.replacement))


def line_numbers(case, change, random):
    form = random.choice(["{}| {}", "{}| {}", "{}: {}", "{:>6}\t{}"])
    return _both(
        case,
        lambda text: "".join(
            form.format(number, line) + "\n"
            for number, line in enumerate(text.split("\n")[:-1], case.first_line)
        ),
    )


def fences(case, change, random):
    tag = random.choice(["", case.region.path.rpartition(".")[2]])
    return _both(case, lambda text: f"```{tag}\n{text}```\n")


def markers(case, change, random):
    region = case.region
    mark = "#" if region.path.endswith(".py") else "//"
    opening = f"{mark} REGION: {region.name} [{region.id}]\n"
    return _both(case, lambda text: f"{opening}{text}{mark} END_REGION [{region.id}]\n")


def dedented(case, change, random):
    both = (case.original or "") + case.replacement
    first = next(line for line in both.split("\n") if line.strip())
    margin = len(first) - len(next(x for x in textwrap.dedent(both).split("\n") if x.strip()))
    return (
        _both(case, lambda text: re.sub(rf"(?m)^[ \t]{{{margin}}}", "", text)) if margin else None
    )


def indented(case, change, random):
    unit = "\t" if "\n\t" in case.region.text else " " * random.choice([2, 4])
    return _both(case, lambda text: textwrap.indent(text, unit))


def bare_first_line(case, change, random):
    return _both(case, lambda text: re.sub(r"\A(\n*)[ \t]+", r"\1", text))


def tabs(case, change, random):
    if "\n\t" in case.region.text:
        return _both(case, lambda text: re.sub(r"(?m)^\t+", lambda m: "    " * len(m[0]), text))
    indents = re.findall(r"(?m)^ *(?=[^\s*])", case.region.text)
    width = 2 if any(len(indent) % 4 == 2 for indent in indents[:3]) else 4
    pattern = rf"(?m)^(?: {{{width}}})+"
    return _both(case, lambda text: re.sub(pattern, lambda m: "\t" * (len(m[0]) // width), text))


def crlf_file(case, change, random):
    before, expected = (re.sub(rb"\r?\n", b"\r\n", side) for side in (case.before, case.expected))
    regions = find_regions(case.region.path, before)
    region = next(region for region in regions if region.id == case.region.id)
    return replace(case, before=before, expected=expected, region=region)


def combined(case, change, random):
    for slip in (crlf_file, random.choice([dedented, tabs]), line_numbers, markers, fences):
        case = slip(case, change, random) or case
    return case


def placeholder(case, change, random):
    """For changes that replace exactly one one-line statement."""
    if change.stop - change.start != 1 or not "".join(change.added).strip():
        return None
    line, above = change.lines[change.start].strip(), change.lines[change.start - 1].strip()
    if change.path.endswith(".py"):
        try:
            nodes = ast.walk(ast.parse(change.before))
        except SyntaxError:
            return None
        number = change.start + 1
        alone = any(isinstance(n, ast.stmt) and n.lineno == n.end_lineno == number for n in nodes)
    else:
        balanced = all(line.count(a) == line.count(b) for a, b in ("()", "[]", "{}"))
        alone = line[:1].isalpha() and line.endswith(";") and above.endswith((";", "{", "}"))
        alone = alone and balanced
    original = random.choice([f"Line {change.start + 1}", "// Unable to find the original code"])
    new = "".join(each + "\n" for each in change.added)
    found = replace(case, original=original + "\n", replacement=new, frame_line=change.start + 1)
    return found if alone else None


def elision(case, change, random):
    lines = case.replacement.split("\n")[:-1]
    if case.original is not None or len(lines) < 8:
        return None
    python = change.path.endswith(".py")
    words = random.choice(
        ["... rest unchanged", "… existing code …", "rest of the method unchanged"]
    )
    kept = [*lines[:3], f"{'#' if python else '//'} {words}", *([] if python else lines[-1:])]
    return replace(case, replacement="\n".join(kept) + "\n", expected=None)


def misquoted(case, change, random):
    words = list(re.finditer(r"[A-Za-z]{4,}", case.original or ""))
    if not words:
        return None
    end = random.choice(words).end()
    return replace(case, original=f"{case.original[:end]}Of{case.original[end:]}", expected=None)


def _repeated(case, change, random):
    """Marks a later occurrence of a line that the function has twice."""
    lines, region = change.lines, case.region
    body = range(region.first_line, region.last_line)
    again = [
        index
        for index in body
        if re.fullmatch(r"\s*\w[^\"'`]*(?:\);|\))", lines[index])
        and lines[index] in lines[region.first_line : index]
    ]
    if not again:
        return None
    index = random.choice(again)
    new = re.sub(r"(\w+)\((?!.*\w\()", r"\1Checked(", lines[index])
    if new == lines[index] or re.match(r"\s*(?:if|for|while|switch|catch|using|lock)", new):
        return None
    raw = change.before.split(b"\n")
    raw[index] = raw[index].replace(lines[index].encode(), new.encode())
    return replace(
        case,
        original=lines[index] + "\n",
        replacement=new + "\n",
        expected=b"\n".join(raw),
        frame_line=index + 1,
    )


def repeated_without_frame(case, change, random):
    found = _repeated(case, change, random)
    return found and replace(found, frame_line=None, expected=None)


SLIPS = {
    "none": lambda case, change, random: case,
    "line numbers": line_numbers,
    "code fence": fences,
    "echoed markers": markers,
    "shifted left": dedented,
    "shifted right": indented,
    "first line not indented": bare_first_line,
    "tabs for spaces": tabs,
    "LF for CRLF": crlf_file,
    "five at once": combined,
    "placeholder": placeholder,
    "repeated snippet, with frame": _repeated,
    "repeated snippet, no frame": repeated_without_frame,
    "elision": elision,
    "misquoted code": misquoted,
}


def cases_of(change, random):
    clean = clean_case(change, random)
    found = ((name, slip(clean, change, random)) for name, slip in SLIPS.items())
    return [replace(case, slip=name) for name, case in found if case]
