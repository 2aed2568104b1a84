"""Names that a fix leaves undefined, as far as that can be told without a compiler."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pyflakes import messages
from pyflakes.checker import Checker
from tree_sitter import Node

from shared.checks.change import Change, Finding
from shared.checks.import_statements import imports_of
from shared.checks.members import is_module
from shared.checks.names import declared_names, unbound_names
from shared.checks.parsed import CALLS, CLASSES, Parsed, parts
from shared.checks.platform import KNOWN_NAMES
from shared.languages.language import text_of

UNSEEN = "unseen"
"""The code of a finding that may be no fault at all."""

_WARNINGS_LOCK = threading.Lock()
_FATAL = (messages.UndefinedName, messages.UndefinedLocal, messages.UndefinedExport)
_BASES = frozenset(
    {
        "base_list",
        "superclass",
        "super_interfaces",
        "extends_interfaces",
        "class_heritage",
        "argument_list",
    }
)


def undefined_names(change: Change, files: Sequence[Parsed]) -> list[Finding]:
    """`files` are all that are known, as the fix leaves them."""
    if change.new.language_name != "python":
        found = list(_unbound(change))
    elif _pyflakes(change.new) is None:
        found = [Finding(None, 1, f"pyflakes cannot read {change.path}", UNSEEN)]
    else:
        known = {finding.key for finding in _pyflakes(change.old) or ()}
        found = [finding for finding in _pyflakes(change.new) or () if finding.key not in known]
    return found + list(_missing_methods(change, files))


@lru_cache(maxsize=32)
def _pyflakes(file: Parsed) -> tuple[Finding, ...] | None:
    try:
        # Parsing warns of bad escapes, which are not ours to print. The filters are global.
        with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
            reported = Checker(ast.parse(file.data), filename=file.path).messages
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    findings = []
    for report in reported:
        name = report.message_args[0] if report.message_args else ""
        if isinstance(report, _FATAL):
            text = report.message % report.message_args
            findings.append(Finding(name, report.lineno, text, "undefined_name"))
        elif isinstance(report, messages.ImportStarUsage):
            text = f"`{name}` may or may not come from an `import *`"
            findings.append(Finding((name, "*"), report.lineno, text, UNSEEN))
    return tuple(findings)


def _unbound(change: Change) -> Iterator[Finding]:
    file = change.new
    known = {node.text for node in unbound_names(change.old)}
    declared = declared_names(change.old) | declared_names(file)
    has_wildcard = any(found.name == "*" for found in imports_of(file))
    lost_imports = set() if has_wildcard else _imported(change.old) - _imported(file)
    for node in unbound_names(file):
        name = text_of(node)
        if node.text in known or name in KNOWN_NAMES[file.language_name]:
            continue
        was_declared = node.text in declared
        if name in lost_imports or _must_be_declared_here(file, node, was_declared):
            where = "is not in scope here" if was_declared else "is not declared or imported"
            yield Finding(name, file.line_of(node), f"`{name}` {where}", "undefined_name")
        else:
            yield Finding(
                name, file.line_of(node), f"`{name}` is not declared in {file.path}", UNSEEN
            )


def _imported(file: Parsed) -> set[str]:
    return {found.name for found in imports_of(file)}


def _must_be_declared_here(file: Parsed, node: Node, was_declared: bool) -> bool:
    """False where another file, a base class or the platform could supply the name."""
    if any(outer.has_error for outer in file.ancestors(node) if outer.type.endswith("statement")):
        return False
    is_variable = text_of(node).lstrip("_")[:1].islower()
    if file.language_name in ("javascript", "typescript"):
        return was_declared or (is_module(file) and is_variable and node.type != "type_identifier")
    is_call = file.role(node) in (
        ("method_invocation", "name"),
        ("invocation_expression", "function"),
    )
    if re.search(rb"using static |import static [\w.]+\*", file.data) or _is_package(file, node):
        return False
    if was_declared and is_variable and not is_call:
        return True
    around = [outer for outer in file.ancestors(node) if outer.type in CLASSES | {"class_body"}]
    return (is_variable or is_call) and not any(_inherits(file, outer, is_call) for outer in around)


def _is_package(file: Parsed, node: Node) -> bool:
    """As `java` in `java.util.List.of()`."""
    is_qualifier = file.role(node) == ("field_access", "object")
    return is_qualifier and bool(
        re.match(rb"(?:\.[a-z]\w*+)*+\.[A-Z]", file.data[node.end_byte :][:200])
    )


def _inherits(file: Parsed, declaration: Node, methods: bool) -> bool:
    """Whether the class has members that are written somewhere else."""
    if declaration.type == "class_body":
        return file.role(declaration)[0] not in CLASSES
    if declaration.type in ("enum_declaration", "record_declaration"):
        return True
    for part in parts(declaration):
        if text_of(part) == "partial" if part.type == "modifier" else part.type == "decorator":
            return True
        # An annotation such as Lombok's writes members of its own.
        if part.type == "modifiers" and b"lombok" in file.data:
            return True
        if part.type == "super_interfaces" and not methods:
            continue
        bases = [text_of(base) for base in parts(part)] if part.type in _BASES else []
        if not all(re.match(r"I[A-Z]", base) and file.language_name == "csharp" for base in bases):
            return True
    return False


def _missing_methods(change: Change, files: Sequence[Parsed]) -> Iterator[Finding]:
    """`self.helper()` where the fix forgot to write `helper`."""
    file = change.new
    for call in file.nodes(CALLS):
        line = file.line_of(call)
        found = line in change.added_lines and re.match(
            rb"(?:self|this)\.(\w+)\(", call.text or b""
        )
        if (
            not found
            or found[1] in change.old.data
            or found[1].decode() in KNOWN_NAMES[file.language_name]
        ):
            continue
        elsewhere = re.compile(
            rb"\b"
            + found[1]
            + rb"\b(?<!self\.%b)(?<!this\.%b)|\." % (found[1], found[1])
            + found[1]
            + rb"\s?[:=]"
        )
        around = file.enclosing(call, CLASSES)
        if any(elsewhere.search(other.data) for other in files) or around is None:
            continue
        name = found[1].decode()
        is_open = _inherits(file, around, methods=True) or re.search(
            rb"Mixin|__getattr__|setattr\(", around.text or b""
        )
        if is_open:
            yield Finding(name, line, f"`{name}` is not declared in {file.path}", UNSEEN)
        else:
            yield Finding(name, line, f"the class has no method `{name}`", "undefined_name")
