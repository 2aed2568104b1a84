"""Syntax errors that an edit brings in. Those that a file had before do not count."""

import threading
import warnings
from collections import Counter

from tree_sitter import Node

from shared.code.source import Source
from shared.code.trees import walk
from shared.contracts.checks import Diagnostic
from shared.languages import Language

_MOST_REPORTED = 10
_WARNINGS_LOCK = threading.Lock()


def new_syntax_errors(path: str, before: bytes, after: bytes) -> tuple[Diagnostic, ...] | None:
    """None if there is no parser for the file. Lines count in `after`."""
    old, new = Source(path, before), Source(path, after)
    if new.language is None:
        return None
    if new.language.name == "python":
        return _new_python_errors(old, new, new.language)
    return _new_tree_errors(old, new, new.language)


def _new_python_errors(old: Source, new: Source, language: Language) -> tuple[Diagnostic, ...]:
    error = _compile_error(new)
    if error is None:
        return ()
    earlier = _compile_error(old)
    if earlier is None or _python_key(old, earlier) != _python_key(new, error):
        if earlier is None or not _is_untouched(old, new, error, earlier):
            return (error,)
    # The compiler stops at the old error, so the rest is judged piece by piece and by the grammar.
    return _new_tree_errors(old, new, language) or _new_piece_errors(old, new, language)


def _is_untouched(old: Source, new: Source, error: Diagnostic, earlier: Diagnostic) -> bool:
    """Whether the error is an old one that came to light because the first was mended."""
    line = error.line or 1
    unchanged = line > 2 and old.data.endswith(new.data[new.line_start(line - 2) :])
    shift = new.line_count - old.line_count
    mended = new.line((earlier.line or 1) + shift) != old.line(earlier.line or 1)
    return unchanged and mended and line - shift > (earlier.line or 1)


def _python_key(source: Source, error: Diagnostic) -> tuple[str, bytes]:
    words = "".join(character for character in error.message if not character.isdigit())
    return words, source.line(error.line or 1).strip()


def _new_piece_errors(old: Source, new: Source, language: Language) -> tuple[Diagnostic, ...]:
    """Compiles the top-level statements that changed, each on its own."""

    def errors(source: Source, other: Source) -> list[Diagnostic]:
        known = {node.text for node in language.parse(other.data).root_node.children}
        found = []
        for node in language.parse(source.data).root_node.children:
            if node.text not in known:
                piece = source.text(node.start_byte, node.end_byte)
                if error := _compile_error(source, piece):
                    line = source.line_at(node.start_byte) + (error.line or 1) - 1
                    found.append(error.but(line=line))
        return found

    had = {_python_key(old, error) for error in errors(old, new)}
    return tuple(error for error in errors(new, old) if _python_key(new, error) not in had)


def _compile_error(source: Source, piece: str | None = None) -> Diagnostic | None:
    # Compiling runs nothing. The lock is there because warning filters are global.
    try:
        with _WARNINGS_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source.data if piece is None else piece, "<fix>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return Diagnostic(message=error.msg, path=source.path, line=error.lineno, code="syntax")
    except (RecursionError, MemoryError):
        return Diagnostic(message="the code is nested too deeply", path=source.path, code="syntax")
    except ValueError as error:
        return Diagnostic(message=str(error), path=source.path, code="syntax")
    return None


def _new_tree_errors(old: Source, new: Source, language: Language) -> tuple[Diagnostic, ...]:
    errors = _tree_errors(new, language)
    had = Counter(_tree_key(old, node) for node in _tree_errors(old, language)) if errors else None
    fresh = []
    for node in errors:
        key = _tree_key(new, node)
        if had and had[key] > 0:
            had[key] -= 1
        else:
            fresh.append(node)
    return tuple(_describe(new, node) for node in fresh[:_MOST_REPORTED])


def _tree_errors(source: Source, language: Language) -> list[Node]:
    root = language.parse(source.data).root_node
    return [
        node
        for node in walk(root, lambda node: node.has_error)
        # A missing token that the grammar hides shows only as a flag on its parent.
        if node.is_error or (node.has_error and not any(c.has_error for c in node.children))
    ]


def _tree_key(source: Source, node: Node) -> tuple[str, int, bytes]:
    """What identifies an error when lines have moved: its kind, its parts and how it starts."""
    head = source.data[node.start_byte : min(node.end_byte, node.start_byte + 40)]
    loose = sum(not child.is_named for child in node.children)
    return node.type, loose, head.partition(b"\n")[0].strip()


def _describe(source: Source, node: Node) -> Diagnostic:
    line = source.line_at(node.start_byte)
    shown = source.line(line).strip()[:120].decode(source.encoding, errors="replace")
    problem = f"missing `{node.type}`" if node.is_missing else "invalid syntax"
    return Diagnostic(message=f"{problem} at `{shown}`", path=source.path, line=line, code="syntax")
