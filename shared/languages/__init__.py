"""The languages that have a parser, found by a file's suffix."""

from pathlib import PurePosixPath

from shared.languages.csharp import CSHARP
from shared.languages.java import JAVA
from shared.languages.javascript import JAVASCRIPT
from shared.languages.language import Language
from shared.languages.python import PYTHON
from shared.languages.typescript import TSX, TYPESCRIPT

__all__ = ["Language", "language_of"]

_BY_SUFFIX = {
    ".cs": CSHARP,
    ".java": JAVA,
    ".tsx": TSX,
    **dict.fromkeys((".py", ".pyi", ".pyw"), PYTHON),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
