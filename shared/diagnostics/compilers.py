"""Errors of dotnet, MSBuild, javac, Maven, Gradle, tsc, Node and Python, as printed."""

import re
from collections.abc import Iterator, Sequence

from shared.contracts.checks import Diagnostic

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^:\s][^:]*+)"
_LINE = r"(?P<line>\d{1,9})"
_MESSAGE = r"(?P<message>.*)"
_CODE = r"(?P<code>[A-Za-z]++\d++)"

# MSBuild and tsc: `src/A.cs(3,9): error CS0103: ...`. A path may hold brackets of its own.
_MSBUILD = re.compile(
    rf"\s*+(?:\d++>)?(?P<path>\S.*?)\({_LINE}(?:,\d{{1,9}}){{0,3}}\) ?: error {_CODE}: {_MESSAGE}"
)
_WITHOUT_LINE = re.compile(rf"\s*+(?:{_PATH}: )?error {_CODE}: {_MESSAGE}")
_TSC_PRETTY = re.compile(rf"{_PATH}:{_LINE}:\d++ - error {_CODE}: {_MESSAGE}")
_MAVEN = re.compile(rf"\[ERROR\] {_PATH}:\[{_LINE}(?:,\d++)?\] (?:error: )?{_MESSAGE}")
# javac, also as Gradle repeats it, and the many tools that print as gcc does.
_JAVAC = re.compile(rf"\s*+{_PATH}:{_LINE}(?::\d++)?: error: {_MESSAGE}")
_LINTER = re.compile(rf"{_PATH}:{_LINE}:\d++: (?P<code>[A-Z]{{1,4}}\d{{3,4}}) {_MESSAGE}")
_FORMS = (_MSBUILD, _TSC_PRETTY, _MAVEN, _JAVAC, _WITHOUT_LINE, _LINTER)

_JAVA_DETAIL = re.compile(
    r"(?:\[ERROR\])?\s++((?:symbol|location|required|found|reason) *+:)\s*+(.*)"
)
_PYTHON_FILE = re.compile(r'(?:\*\*\*)?\s*+File "(?P<path>[^"]++)", line (?P<line>\d{1,9})$')
_NODE_FILE = re.compile(rf"(?:# )?(?P<path>.+\.[cm]?js):{_LINE}$")
_SYNTAX_ERROR = re.compile(
    r"(?:# )?(?P<code>SyntaxError|IndentationError|TabError): (?P<message>.*)"
)
_DETAIL_LINES = 5


def compiler_errors(lines: Sequence[str]) -> Iterator[Diagnostic]:
    """Paths are as the tool printed them. Warnings are left out."""
    for index, line in enumerate(lines):
        following = lines[index + 1 : index + 1 + _DETAIL_LINES]
        if found := _error_on(line):
            fields = found.groupdict()
            yield Diagnostic(
                message=_whole_message(found, following),
                path=(fields["path"] or "").strip() or None,
                line=int(fields["line"]) if "line" in fields else None,
                code=fields.get("code", ""),
            )
        elif place := _PYTHON_FILE.match(line) or _NODE_FILE.match(line):
            error = next(filter(None, map(_SYNTAX_ERROR.match, following)), None)
            if error:
                yield Diagnostic(
                    message=error["message"],
                    path=place["path"],
                    line=int(place["line"]),
                    code=error["code"],
                )


def _error_on(line: str) -> re.Match[str] | None:
    return next(filter(None, (form.match(line) for form in _FORMS)), None)


def _whole_message(found: re.Match[str], following: Sequence[str]) -> str:
    message = found["message"]
    if message.endswith("]") and "proj" in message.rpartition(" [")[2]:
        message = message.rpartition(" [")[0] or message  # MSBuild appends the project's path.
    if found.re in (_MAVEN, _JAVAC):
        return "; ".join([message, *_java_details(following)])
    if found["code"].startswith("TS"):
        return " ".join([message, *_indented(following)])
    return message


def _java_details(following: Sequence[str]) -> Iterator[str]:
    """`cannot find symbol` says which one only on later lines."""
    for line in following:
        if _error_on(line):
            return
        if detail := _JAVA_DETAIL.match(line):
            yield f"{detail[1]} {detail[2]}"


def _indented(following: Sequence[str]) -> Iterator[str]:
    for line in following:
        if not line.startswith("  ") or _error_on(line):
            return
        yield line.strip()
