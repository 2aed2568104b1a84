"""From the way in which a user names a repository to the repository."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from shared.faults import BadInput
from shared.repository.local import LocalRepository
from shared.repository.local.git import find_root
from shared.repository.protocol import WritableRepository
from shared.settings.schema import GitHubCredential, GitHubSettings

_SHORT = re.compile(r"github:(?P<path>.*)", re.IGNORECASE | re.DOTALL)
_URL = re.compile(
    r"(?:https?|ssh|git)://(?:[^/@]*@)?(?P<host>[^/:]*)(?::\d+)?/?(?P<path>.*)", re.IGNORECASE
)
_SSH = re.compile(r"[\w-]+@(?P<host>[\w.-]+):(?P<path>.*)")
_BARE_URL = re.compile(r"(?P<host>(?:www\.)?github\.com)/(?P<path>.*)", re.IGNORECASE)
_FULL_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}/(?!\.\.?$)[a-z0-9._-]{1,100}")


class GitHubAddress(NamedTuple):
    host: str | None
    full_name: str
    """`owner/name`, in lower case."""


def github_address(spec: str) -> GitHubAddress | None:
    """None for a folder."""
    forms = (form.fullmatch(spec.strip()) for form in (_SHORT, _URL, _SSH, _BARE_URL))
    match = next(filter(None, forms), None)
    if match is None:
        return None
    host = match.groupdict().get("host")
    parts = re.split(r"[?#]", match["path"].lower())[0].strip("/ ").split("/")
    # A URL may be that of any page of the repository.
    full_name = "/".join(parts[:2] if host else parts).removesuffix(".git")
    if not _FULL_NAME.fullmatch(full_name):
        # The spec is not repeated, since a URL can hold a token.
        raise BadInput("a GitHub repository is github:OWNER/NAME or https://github.com/OWNER/NAME")
    return GitHubAddress(host.lower().removeprefix("www.") if host else None, full_name)


def repository_name(spec: str) -> str:
    """The same text for every way of naming one repository."""
    if address := github_address(spec):
        return f"github:{address.full_name}"
    folder = _folder(spec)
    try:
        return str(find_root(folder))
    except BadInput:
        # The ledger still knows a repository that has since been removed.
        return str(folder.resolve())


def open_repository(
    spec: str, github: GitHubSettings, credential: GitHubCredential, *, write: bool
) -> WritableRepository:
    """Sends nothing to GitHub. `write` decides which permissions an App's token is given."""
    address = github_address(spec)
    if address is None:
        return LocalRepository(_folder(spec))
    api_host = urlsplit(github.api_url).hostname or ""
    if address.host not in (None, "github.com", api_host, api_host.removeprefix("api.")):
        raise BadInput(
            f"the repository is on {address.host} but the GitHub API is set to {api_host}; "
            f"for GitHub Enterprise Server, set GITHUB_API_URL to https://{address.host}/api/v3"
        )
    # PyGithub takes a third of a second to import.
    from shared.repository.github import GitHubRepository

    return GitHubRepository(address.full_name, github, credential, write=write)


def _folder(spec: str) -> Path:
    if not spec.strip() or "\0" in spec:
        raise BadInput("a repository is a folder, github:OWNER/NAME or a GitHub URL")
    return Path(os.path.expanduser(spec))  # noqa: PTH111 (Path raises for an unknown user)
