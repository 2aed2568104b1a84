"""Committed files, from git's objects: no filter, attribute or line-ending rule applies."""

import io
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from shared.contracts.context import SourceFile, Suspect
from shared.faults import ServiceFault
from shared.input_limits import MB
from shared.repository.local.git import Git
from shared.repository.names import require_tree_paths
from shared.repository.protocol import Entry, Lines

_SYMLINK = "120000"
_EXPORT_BATCH_BYTES = 32 * MB


def list_files(git: Git, commit: str) -> Iterator[tuple[bytes, Entry]]:
    for record in git.run("ls-tree", "-rlz", "--full-tree", commit).split(b"\0")[:-1]:
        facts, path = record.split(b"\t", 1)
        mode, kind, sha, size = facts.decode().split()
        if kind == "blob":
            # A partial copy lacks some blobs, and git then has no size to give.
            yield path, Entry(mode, int(size) if size.isdigit() else 0, sha)


def read_blobs(git: Git, names: Sequence[str]) -> list[bytes | None]:
    # The batch is read by lines, so a name with a line break is looked up on its own.
    lines = (
        name if name.isprintable() else git.answer("rev-parse", "--verify", "--quiet", name) or ""
        for name in names
    )
    asked = b"".join(os.fsencode(line) + b"\n" for line in lines)
    output = io.BytesIO(git.run("cat-file", "--batch", stdin=asked))
    return [_next_blob(output) for _ in names]


def _next_blob(output: io.BytesIO) -> bytes | None:
    header = output.readline().split()
    if not header[-1].isdigit():
        return None
    content = output.read(int(header[-1]))
    output.read(1)
    return content if header[1] == b"blob" else None


def write_tree(git: Git, onto: str, files: Mapping[str, SourceFile]) -> str:
    require_tree_paths(files)
    records = b""
    for path, file in files.items():
        sha = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=file.content)
        records += f"{file.mode} {sha}\t{path}\0".encode()
    with tempfile.TemporaryDirectory(prefix="tracemend-") as scratch:
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git.run("read-tree", onto, environment=index)
        git.run("update-index", "-z", "--index-info", stdin=records, environment=index)
        return git.text("write-tree", environment=index)


def export_files(git: Git, commit: str, folder: Path) -> None:
    files = {os.fsdecode(path): entry for path, entry in list_files(git, commit)}
    require_tree_paths(files)
    folder.mkdir(parents=True, exist_ok=True)
    for parent in {Path(path).parent for path in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for batch in _batches(files):
        contents = read_blobs(git, [files[path].sha for path in batch])
        for path, content in zip(batch, contents, strict=True):
            if content is None:
                raise ServiceFault(f"{git.folder} is a partial copy that lacks {path!r}")
            _write_file(folder / path, files[path].mode, content)


def _batches(files: Mapping[str, Entry]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for path, entry in files.items():
        batch.append(path)
        size += entry.size
        if size >= _EXPORT_BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _write_file(file: Path, mode: str, content: bytes) -> None:
    # Writing over an earlier export's symlink would write to wherever it points.
    file.unlink(missing_ok=True)
    if mode == _SYMLINK:
        file.symlink_to(os.fsdecode(content))
        return
    file.write_bytes(content)
    if mode == "100755":
        file.chmod(0o755)


def newest_commit(git: Git, commit: str, span: Lines) -> Suspect | None:
    lines = f"-L{span.first_line},{span.last_line}"
    options = ("--incremental", "--no-textconv", "--no-ignore-revs-file")
    blame = git.answer("blame", *options, lines, commit, "--", span.path)
    if not blame:
        return None
    # Each hunk starts with its commit's hash and ends with a `filename` line.
    rows = blame.split("\n")
    starts = [rows[0], *(rows[at] for at in range(1, len(rows)) if rows[at - 1][:9] == "filename ")]
    touching = {row.split()[0] for row in starts}
    # Dates alone cannot order commits of the same second.
    latest = git.text("merge-base", "--independent", *touching).split()
    shown = git.text("rev-list", "-1", "--format=%ct%n%s", *latest, "--")
    head, seconds, subject = f"{shown}\n".split("\n", 2)
    return Suspect(
        commit=head.removeprefix("commit "),
        subject=subject.strip(),
        committed_at=datetime.fromtimestamp(int(seconds), UTC),
    )
