"""Whether a branch has reached its base, by any of the ways in which people merge."""

import os
from collections.abc import Sequence

from shared.contracts.pulls import BRANCH_PREFIX
from shared.repository.commits import Commit, is_reverted
from shared.repository.local.git import Git

_PATCH = ("diff-tree", "-r", "-p", "-U0", "--no-renames", "--no-textconv")


def merge_commit(git: Git, head: str, base: str) -> str | None:
    """The commit with which the branch's change arrived in `base`."""
    fork = git.answer("merge-base", head, base)
    if fork is None:
        return None
    landed = _merged_by(git, head, base) if fork == head else _copied_by(git, fork, head, base)
    if landed is None:
        return None
    # Checking our branch out to look at it is not a merge.
    refs = ("refs/heads", "refs/remotes", "refs/tags")
    holders = git.text("for-each-ref", "--format=%(refname)", "--contains", landed, *refs).split()
    return landed if any(f"/{BRANCH_PREFIX}" not in ref for ref in holders) else None


def _merged_by(git: Git, head: str, base: str) -> str:
    descendants = set(git.text("rev-list", "--ancestry-path", f"{head}..{base}").split())
    main_line = git.text("rev-list", "--first-parent", "--parents", f"{head}..{base}")
    for line in reversed(main_line.splitlines()):
        commit, *parents = line.split()
        if commit in descendants:
            return head if parents[0] == head else commit
    return head


def _copied_by(git: Git, fork: str, head: str, base: str) -> str | None:
    """A squash, cherry-pick or rebase makes new commits with the same patch."""
    if fork == base:
        return None
    paths = _changed_paths(git, fork, head)
    in_base = _patches(git, f"{fork}..{base}", paths)
    if not in_base:
        return None
    if squashed := in_base.get(_patch_id(git, fork, head)):
        return squashed
    copies = [in_base.get(patch) for patch in _patches(git, f"{fork}..{head}", paths)]
    return copies[0] if copies and all(copies) else None


def was_reverted(git: Git, landed: str, own: Sequence[Commit], base: str) -> bool:
    later = git.commits("--reverse", f"{landed}..{base}")
    if is_reverted([landed, *(commit.sha for commit in own)], later):
        return True
    if not later or git.commit_of(f"{landed}^") is None:
        return False
    # A revert with a message of its own still has the opposite patch.
    paths = _changed_paths(git, f"{landed}^", landed)
    undo, redo = _patch_id(git, landed, f"{landed}^"), _patch_id(git, f"{landed}^", landed)
    patches = _patches(git, f"{landed}..{base}", paths)
    return next((patch == undo for patch in patches if patch in (undo, redo)), False)


def conflicts(git: Git, head: str, base: str) -> bool:
    """Git before 2.38 cannot merge without a working tree, and then no conflict is known."""
    done = git.attempt("merge-tree", "--write-tree", "--no-messages", base, head)
    return done.returncode == 1 and bool(done.stdout)


def _changed_paths(git: Git, before: str, after: str) -> list[str]:
    names = git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
    return [os.fsdecode(name) for name in names.split(b"\0")[:-1]]


def _patch_id(git: Git, before: str, after: str) -> str:
    patch = git.run(*_PATCH, before, after)
    return git.text("patch-id", "--stable", stdin=patch).partition(" ")[0]


def _patches(git: Git, commits: str, paths: Sequence[str]) -> dict[str, str]:
    """Each patch to `paths` by its id, newest first, with the first commit that made it."""
    touching = git.run("rev-list", "--no-merges", "--topo-order", commits, "--", *paths)
    if not touching:
        return {}
    patches = git.run(*_PATCH, "--stdin", "--", *paths, stdin=touching)
    rows = (row.split() for row in git.text("patch-id", "--stable", stdin=patches).splitlines())
    return {row[0]: row[1] for row in rows}
