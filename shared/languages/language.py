"""What the region engine needs to know of a language."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import tree_sitter
from tree_sitter import Node

from shared.input_limits import TREE_DEPTH

LanguageName = Literal["csharp", "python", "java", "javascript", "typescript"]


def text_of(node: Node | None) -> str:
    """A node's text on one line."""
    return " ".join((node.text or b"").decode(errors="replace").split()) if node else ""


@dataclass(frozen=True, eq=False)
class Language:
    name: LanguageName
    grammar: Callable[[], object]
    line_comment: str
    patterns: str
    """A query. Each pattern captures one node under its region kind (or `import`), and `name`."""
    strings: frozenset[str]
    """The node types of literals in which white space counts."""
    blocks: frozenset[str]
    """The node types whose children are statements."""
    preamble: frozenset[str]
    """The node types that must stay above the imports."""
    whole: Callable[[Node], Node] = lambda node: node
    """Widens a declaration to what belongs to it, such as decorators or `export`."""
    unnamed: Callable[[Node], str] = lambda node: node.type
    """A name for a declaration whose pattern captured none."""
    dialect: Callable[[bytes], "Language | None"] = lambda _: None
    """Another grammar, for a file that says that it needs one."""

    @cached_property
    def _grammar(self) -> tree_sitter.Language:
        return tree_sitter.Language(self.grammar())

    @cached_property
    def _query(self) -> tree_sitter.Query:
        return tree_sitter.Query(self._grammar, self.patterns)

    def parse(self, source: bytes) -> tree_sitter.Tree:
        """The tree is shared between callers, so it must not be edited."""
        return _parse(self.dialect(source) or self, source)

    def matches(self, source: bytes) -> list[dict[str, list[Node]]]:
        """What `patterns` finds, in the order of the patterns."""
        cursor = tree_sitter.QueryCursor((self.dialect(source) or self)._query)
        cursor.set_max_start_depth(TREE_DEPTH)
        found = cursor.matches(self.parse(source).root_node)
        return [captures for _, captures in sorted(found, key=lambda match: match[0])]


@lru_cache(maxsize=16)
def _parse(language: Language, source: bytes) -> tree_sitter.Tree:
    return tree_sitter.Parser(language._grammar).parse(source)
