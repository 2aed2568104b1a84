"""Which text may stand for a branch, a revision or a path, wherever the repository is."""

import re
from collections.abc import Iterable, Sequence

from shared.contracts.pulls import BRANCH_PREFIX
from shared.faults import BadInput

_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_REF_NAME = re.compile(r"\w[\w.+/@-]{0,254}")


def is_hash(text: str) -> bool:
    """Shorter numbers, such as a build's, would match some commit by chance."""
    return bool(_HASH.fullmatch(text))


def is_ref_name(text: str) -> bool:
    """A plain name, with none of git's revision syntax."""
    return (
        bool(_REF_NAME.fullmatch(text))
        and ".." not in text
        and not text.endswith(".")
        and all(part and part[0] != "." and not part.endswith(".lock") for part in text.split("/"))
    )


def revision_names(revisions: Sequence[str]) -> list[tuple[str, str]]:
    """Each text with what it may name in git, the likelier meaning last."""
    tags = [(text, f"refs/tags/{text}") for text in revisions if is_ref_name(text)]
    return tags + [(text, text.lower()) for text in revisions if is_hash(text)]


def is_tree_path(path: str) -> bool:
    parts = path.lower().split("/")
    return "\0" not in path and not any(part in ("", ".", "..", ".git") for part in parts)


def require_our_branch(branch: str) -> None:
    if not (branch.startswith(BRANCH_PREFIX) and is_ref_name(branch)):
        raise BadInput(
            f"only branches under {BRANCH_PREFIX} are written, and {branch!r} is not one"
        )


def require_tree_paths(paths: Iterable[str]) -> None:
    for path in paths:
        if not is_tree_path(path):
            raise BadInput(f"{path!r} is not a path inside the repository")


def require_hashes(*commits: str) -> None:
    for commit in commits:
        if not is_hash(commit):
            raise BadInput(f"{commit!r} is not a commit's hash")
