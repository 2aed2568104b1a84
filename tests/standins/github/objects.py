"""A bare git repository. It shares no code with the product, and so none of its mistakes."""

import os
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple


class GitObject(NamedTuple):
    sha: str
    kind: str
    content: bytes

    def header(self, name):
        head = self.content.partition(b"\n\n")[0].decode(errors="replace")
        return [row.split(" ", 1)[1] for row in head.split("\n") if row.startswith(f"{name} ")]

    @property
    def message(self):
        return self.content.partition(b"\n\n")[2].decode(errors="replace").rstrip("\n")

    def name_of(self, role):
        return self.header(role)[0].split(" <")[0]

    @property
    def date(self):
        return datetime.fromtimestamp(int(self.header("committer")[0].split()[-2]), UTC)


class Objects:
    def __init__(self, folder, clock):
        self.folder = Path(folder)
        self.clock = clock
        self._reader = None

    def attempt(self, *arguments, stdin=b"", **environment):
        command = ["git", "-C", str(self.folder), *arguments]
        return subprocess.run(
            command, input=stdin, capture_output=True, env=os.environ | environment
        )

    def raw(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, (arguments, done.stdout, done.stderr)
        return done.stdout

    def git(self, *arguments, **options):
        return self.raw(*arguments, **options).decode(errors="replace").strip()

    def find(self, expression):
        """One long-lived process serves all reads, so that benchmarks measure the client."""
        if "\n" in expression:
            found = self.attempt("rev-parse", "--verify", "--quiet", expression).stdout
            return self.find(found.decode().strip()) if found else None
        if self._reader is None:
            command = ["git", "-C", str(self.folder), "cat-file", "--batch"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._reader = subprocess.Popen(command, stderr=subprocess.DEVNULL, **pipes)
        self._reader.stdin.write(expression.encode() + b"\n")
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().decode().split()
        if not header[-1].isdigit():
            return None
        return GitObject(header[0], header[1], self._reader.stdout.read(int(header[2]) + 1)[:-1])

    def release(self):
        if self._reader:
            self._reader.kill()
            self._reader.communicate()
            self._reader = None

    def entries(self, tree, *, recursive=False):
        """(mode, type, sha, size, path) of each."""
        listing = self.raw("ls-tree", "-lz", *(["-rt"] if recursive else []), tree)
        rows = (row.split("\t", 1) for row in listing.decode(errors="replace").split("\0")[:-1])
        return [(*facts.split(), path) for facts, path in rows]

    def is_ancestor(self, older, newer):
        return self.attempt("merge-base", "--is-ancestor", older, newer).returncode == 0

    def write_blob(self, content):
        content = content.encode() if isinstance(content, str) else content
        return self.git("hash-object", "-w", "--stdin", stdin=content)

    def write_tree(self, base, entries=(), patch=b""):
        """`entries` are (mode, sha, path); a sha of None deletes."""
        rows = (f"{mode if sha else 0} {sha or '0' * 40}\t{path}\0" for mode, sha, path in entries)
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self.raw("read-tree", base or "--empty", **index)
            self.raw("update-index", "-z", "--index-info", stdin="".join(rows).encode(), **index)
            if patch:
                self.raw("apply", "--cached", "--unidiff-zero", stdin=patch, **index)
            return self.git("write-tree", **index)

    def write_commit(self, tree, parents, message, author, committer=None):
        now = f"{int(self.clock().timestamp())} +0000"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        for role, name in (("author", author), ("committer", committer or author)):
            lines.append(f"{role} {name} <{name}@example.com> {now}")
        text = "\n".join(lines) + "\n\n" + message
        return self.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())

    def merged_tree(self, base, head):
        """None if they conflict."""
        done = self.attempt("merge-tree", "--write-tree", base, head)
        assert done.returncode in (0, 1), f"the stand-in needs git 2.38 or newer: {done.stderr}"
        return None if done.returncode else done.stdout.decode().strip()
