import os
from pathlib import Path

import pytest

from shared.faults import BadInput, ServiceFault
from shared.repository.local import LocalRepository
from shared.repository.protocol import Lines
from tests.support.git import commit, git, make_repository, write_files
from tests.support.repositories import APP, BRANCH, FILES, FIXED, commit_fix, publish


@pytest.fixture
def folder(tmp_path):
    return make_repository(tmp_path / "shop", FILES)


def state_of(folder):
    return LocalRepository(folder).pull_status(BRANCH, None).pull.state


def test_the_checkout_is_left_alone_and_no_hook_runs(folder, tmp_path):
    for hook in ("reference-transaction", "post-index-change"):
        write_files(folder, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch '{tmp_path}/ran'\n"})
    write_files(folder, {"README.md": "staged"})
    git(folder, "add", "README.md")
    write_files(folder, {"src/app.py": "unsaved", "new.py": "untracked"})
    for hook in ("reference-transaction", "post-index-change"):
        (folder / ".git/hooks" / hook).chmod(0o755)
    watched = [".git/index", ".git/HEAD", ".git/refs/heads/main", "src/app.py", "new.py"]
    before = [(folder / name).read_bytes() for name in watched]

    repository = LocalRepository(folder / "src")
    key = (repository.overview(None).commit, "src/app.py")
    assert repository.read([key]) == {key: APP.encode()}
    publish(repository)

    assert [(folder / name).read_bytes() for name in watched] == before
    assert git(folder, "diff-tree", "-r", "--name-only", "main", BRANCH) == "src/app.py"
    assert not (tmp_path / "ran").exists()
    assert repository.git_dir == folder / ".git"


def test_the_users_settings_and_environment_change_nothing(folder, tmp_path, monkeypatch):
    settings = {
        "user.useConfigOnly": "true",
        "commit.gpgSign": "true",
        "core.autocrlf": "true",
        "blame.ignoreRevsFile": "absent",
        "i18n.commitEncoding": "ISO-8859-1",
        "color.ui": "always",
    }
    for name, value in settings.items():
        git(folder, "config", name, value)
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
        repository = LocalRepository(folder)
        pull = publish(repository, text="a = 1\r\n", message="Répare")
        assert repository.pull_status(BRANCH, None).pull.title == "Répare"
        assert list(repository.read([(pull.head, "src/app.py")]).values()) == [b"a = 1\r\n"]
        assert repository.suspects(pull.head, [Lines("src/app.py", 1, 1)])


def test_what_is_no_repository_or_has_no_commits_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="is not a folder"):
        LocalRepository(tmp_path / "absent")
    with pytest.raises(BadInput, match="is not a git repository"):
        LocalRepository(tmp_path)
    git(tmp_path, "init", "-q")
    with pytest.raises(BadInput, match="has no commits"):
        LocalRepository(tmp_path).overview(None)


def test_a_checked_out_branch_is_not_moved(folder, tmp_path):
    repository = LocalRepository(folder)
    pull = publish(repository)
    git(folder, "worktree", "add", "-q", str(tmp_path / "look"), BRANCH)
    assert not repository.advance_branch(BRANCH, commit_fix(repository, parent=pull.head))
    assert git(folder, "rev-parse", BRANCH) == pull.head


def test_looking_at_a_fix_is_not_merging_it(folder):
    publish(LocalRepository(folder))
    git(folder, "checkout", "-q", BRANCH)
    assert (LocalRepository(folder).overview(None).base, state_of(folder)) == ("main", "open")
    git(folder, "checkout", "-q", "--detach")
    assert state_of(folder) == "open"


def test_a_fast_forward_is_a_merge_even_once_the_branch_is_deleted(folder):
    repository = LocalRepository(folder)
    pull = publish(repository)
    git(folder, "merge", "-q", "--ff-only", BRANCH)
    git(folder, "branch", "-d", BRANCH)
    commit(folder, {"later.py": ""})
    merged = repository.pull_status(BRANCH, None).pull
    assert (merged.state, merged.merge_commit, merged.stamp) == ("merged", pull.head, pull.stamp)


def test_a_rebase_is_a_merge_once_every_commit_has_arrived(folder):
    repository = LocalRepository(folder)
    first = publish(repository).head
    second = commit_fix(repository, parent=first, text=FIXED + "# more\n")
    repository.advance_branch(BRANCH, second)
    commit(folder, {"other.py": ""})
    git(folder, "cherry-pick", first)
    assert state_of(folder) == "open"
    git(folder, "cherry-pick", second)
    assert state_of(folder) == "merged"


def test_a_branch_deleted_without_merging_is_gone(folder):
    repository = LocalRepository(folder)
    publish(repository)
    git(folder, "branch", "-D", BRANCH)
    assert repository.pull_status(BRANCH, None) is None
    assert repository.overview(None).pulls == ()


def test_a_branch_in_the_way_of_ours_is_named(folder):
    git(folder, "branch", "tracemend")
    with pytest.raises(ServiceFault, match="refs/heads/tracemend' exists") as raised:
        publish(LocalRepository(folder))
    assert raised.value.fault.needs_person


def test_export_writes_the_exact_files(folder, tmp_path):
    (folder / "link").symlink_to("src/app.py")
    write_files(folder, {"run.sh": "true\n"})
    (folder / "run.sh").chmod(0o755)
    attributes = "src export-ignore\nREADME.md eol=crlf\n"
    head = commit(folder, {".gitattributes": attributes})
    out = tmp_path / "out"
    LocalRepository(folder).export(head, out)
    assert {path: (out / path).read_bytes().decode() for path in FILES} == FILES
    assert (out / "link").readlink() == Path("src/app.py")
    assert os.access(out / "run.sh", os.X_OK) and not os.access(out / "README.md", os.X_OK)


def test_a_copy_that_lacks_a_blob_is_read_without_it_but_not_exported(folder, tmp_path):
    head, blob = git(folder, "rev-parse", "HEAD", "HEAD:README.md").split()
    (folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    repository = LocalRepository(folder)
    assert repository.tree(head).keys() == FILES.keys()
    assert list(repository.read([(head, path) for path in FILES])) == [(head, "src/app.py")]
    with pytest.raises(ServiceFault, match=r"lacks 'README\.md'"):
        repository.export(head, tmp_path / "out")
