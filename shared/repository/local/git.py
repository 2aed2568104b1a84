"""Runs git so that neither the user's settings nor the caller's environment change the result."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from shared.faults import BadInput, ServiceFault
from shared.repository.commits import Commit

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
)
_ENVIRONMENT = {
    "GIT_AUTHOR_NAME": "tracemend",
    "GIT_AUTHOR_EMAIL": "tracemend@noreply.invalid",
    "GIT_COMMITTER_NAME": "tracemend",
    "GIT_COMMITTER_EMAIL": "tracemend@noreply.invalid",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Inside a hook, variables such as GIT_DIR and GIT_INDEX_FILE point at another repository.
_INHERITED = ("GIT_CONFIG", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_SSH")


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def attempt(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", "-C", str(self.folder), *settings, *arguments],
                input=stdin,
                capture_output=True,
                env={**inherited, **_ENVIRONMENT, **(environment or {})},
            )
        except FileNotFoundError:
            raise BadInput("a local repository needs git, which is not on PATH") from None

    def run(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> bytes:
        done = self.attempt(*arguments, stdin=stdin, environment=environment)
        if done.returncode:
            raise ServiceFault(f"git {arguments[0]} failed in {self.folder}: {complaint(done)}")
        return done.stdout

    def text(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> str:
        output = self.run(*arguments, stdin=stdin, environment=environment)
        return output.decode(errors="replace").strip()

    def answer(self, *arguments: str) -> str | None:
        """None where git says no."""
        done = self.attempt(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def commit_of(self, revision: str) -> str | None:
        if "\0" in revision or revision.startswith(("-", "^")):
            return None
        return self.answer("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.answer("merge-base", "--is-ancestor", ancestor, commit) is not None

    def commits(self, *selection: str) -> list[Commit]:
        """Newest first."""
        listing = self.text("rev-list", "--topo-order", "--format=%T%n%B%x00", *selection, "--")
        records = (record.lstrip().split("\n", 2) for record in listing.split("\0")[:-1])
        return [Commit(head.removeprefix("commit "), tree, text) for head, tree, text in records]


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(done.stderr.decode(errors="replace").split())[:500]


def find_root(folder: Path) -> Path:
    """The top of the checkout that `folder` is in, or the bare repository."""
    if not folder.is_dir():
        raise BadInput(
            f"{folder} is not a folder; a repository is a folder, github:OWNER/NAME or a GitHub URL"
        )
    git = Git(folder)
    if top := git.answer("rev-parse", "--show-toplevel"):
        return Path(top).resolve()
    done = git.attempt("rev-parse", "--absolute-git-dir")
    if done.returncode:
        raise BadInput(f"{folder} is not a git repository that can be read ({complaint(done)})")
    return Path(os.fsdecode(done.stdout).removesuffix("\n")).resolve()
