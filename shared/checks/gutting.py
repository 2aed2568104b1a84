"""Functions that stop failing because they stop doing their work."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from shared.checks.change import Change, Finding
from shared.checks.handlers import is_log_call
from shared.checks.members import Member, members_of
from shared.checks.parsed import BLOCKS, FUNCTIONS, THROWS, Parsed, parts, squashed
from shared.languages.language import text_of

_CONSTANT = (
    r"""(?:null|None|undefined|[Tt]rue|[Ff]alse|default(?:\(\w+\))?|-?[\d.]+[a-zA-Z]?|""|''|\[\]|\{\}|\(\)"""
    r"""|"[^"{$]*"|'[^'{$]*'|[\w.]+\.(?:[Ee]mpty\w*|CompletedTask)(?:<[\w.,?]+>)?(?:\(\))?"""
    r"|(?:list|dict|set|tuple)\(\)|new\w*(?:List|Map|Set|Dictionary)<[\w.,?]*>\(\))"
)
_IDLE = re.compile(
    rf"(?:pass|\.\.\.|=>{_CONSTANT}|(?:return)?(?:{_CONSTANT}|(?:Promise\.resolve|Task\.FromResult)"
    rf"(?:<[\w.,?]+>)?\({_CONSTANT}?\))?);?"
)
_UNFINISHED = re.compile(r"NotImplemented|UnsupportedOperation|not implemented", re.IGNORECASE)
_EXITS = THROWS | {"return_statement", "continue_statement", "break_statement"}
# These take effect even where they are never reached.
_HOISTED = frozenset(
    {"function_declaration", "local_function_statement", "labeled_statement", "empty_statement"}
)


def gutted_functions(change: Change) -> Iterator[Finding]:
    working = {m.title for m in members_of(change.old) if _is_idle(m) is False}
    idle = {m.title for m in members_of(change.old) if _is_idle(m)}
    for member in members_of(change.new):
        if member.title in working - idle and _is_idle(member):
            message = (
                f"guts `{member.title}`, which now does nothing; keep its work and remove the cause"
            )
            yield Finding(member.title, change.new.line_of(member.name_node), message, "guts")


def _is_idle(member: Member) -> bool | None:
    """None for what has no body, or leaves its work to another constructor."""
    node = member.node
    value = node.child_by_field_name("value")
    if value and value.type in FUNCTIONS:
        node = value
    body = value if value and value.type == "arrow_expression_clause" else None
    body = body or (node.child_by_field_name("body") if node.type in FUNCTIONS else None)
    if body is None or any(part.type == "constructor_initializer" for part in parts(node)):
        return None
    return all(map(_does_nothing, parts(body) if body.type in BLOCKS else [body]))


def _does_nothing(statement: Node) -> bool:
    inner = parts(statement) if statement.type == "expression_statement" else []
    if inner and (inner[0].type == "string" or is_log_call(inner[0])):
        return True
    if statement.type in THROWS:
        return bool(_UNFINISHED.search(text_of(statement)))
    return bool(_IDLE.fullmatch(squashed(statement).decode(errors="replace")))


def disabled_code(file: Parsed) -> Iterator[Finding]:
    for block in file.nodes(BLOCKS):
        statements = parts(block)
        exits = [at for at, statement in enumerate(statements) if statement.type in _EXITS]
        rest = statements[exits[0] + 1 :] if exits else []
        if any(_is_work(statement) for statement in rest):
            message = "guts the function: the code below this line is never reached"
            yield Finding("unreachable", file.line_of(statements[exits[0]]), message, "guts")
    for branch in file.nodes({"if_statement"}):
        condition = text_of(branch.child_by_field_name("condition")).strip("() ").lower()
        if condition in ("true", "false", "0", "1") or condition.startswith(
            ("false &&", "false and")
        ):
            message = "guts the function: this condition is constant, so some code never runs"
            yield Finding("constant", file.line_of(branch), message, "guts")


def _is_work(statement: Node) -> bool:
    is_marker = squashed(statement) in (b"yield", b"break;")
    return not (is_marker or statement.type in _HOISTED or statement.type.startswith("preproc"))
