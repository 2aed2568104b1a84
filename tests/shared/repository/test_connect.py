import pytest

from shared.faults import BadInput
from shared.repository.connect import open_repository, repository_name
from shared.settings.schema import GitHubCredential, GitHubSettings
from tests.standins.github import GitHubStandIn
from tests.support.git import make_repository
from tests.support.repositories import FILES, publish


@pytest.mark.parametrize(
    "spec",
    [
        "github:Acme/Shop",
        " GitHub:acme/shop.git ",
        "https://github.com/Acme/Shop",
        "https://user:dummy@www.github.com/acme/shop.git/",
        "https://github.com/acme/shop/tree/main/src?tab=readme#top",
        "git@github.com:acme/shop.git",
        "ssh://git@github.com:22/acme/shop.git",
        "github.com/acme/shop",
    ],
)
def test_every_spelling_has_one_name(spec):
    assert repository_name(spec) == "github:acme/shop"


@pytest.mark.parametrize("spec", ["", "github:acme", "github:a/b/c", "github:a/..", "https://x/a"])
def test_a_malformed_name_shows_the_right_form(spec):
    with pytest.raises(BadInput, match="github:OWNER/NAME"):
        repository_name(spec)


def test_a_folder_is_named_after_the_top_of_its_checkout(tmp_path, monkeypatch):
    folder = make_repository(tmp_path / "shop", FILES)
    monkeypatch.chdir(folder / "src")
    assert repository_name(".") == repository_name("../../shop/") == str(folder)


def test_a_repository_on_another_host_is_not_taken_for_one_on_the_configured_host(github):
    with pytest.raises(BadInput, match=r"https://git\.example/api/v3"):
        spec = "https://git.example/acme/shop"
        open_repository(spec, github.settings, github.credential(), write=False)


@pytest.mark.parametrize("credential", [{}, {"token": " "}, {"app_id": "1"}])
def test_a_missing_credential_names_its_settings(github, credential):
    with pytest.raises(BadInput, match=r"GITHUB_TOKEN or publish\.github\.token"):
        open_repository("github:a/b", github.settings, GitHubCredential(**credential), write=True)


def test_enterprise_server_has_its_apis_under_other_paths():
    with GitHubStandIn(enterprise=True) as github:
        shop = github.host("acme/shop", FILES)
        settings = GitHubSettings(api_url=f"{github.url}/", seconds_between_writes=0)
        spec = "http://127.0.0.1/acme/shop"
        publish(open_repository(spec, settings, github.app(write=True), write=True))
        assert len(shop.open_pulls) == 1
