"""The stand-in must refuse what GitHub's descriptions refuse, or its passes mean nothing."""

import pytest
import requests

from tests.standins.github import GitHubStandIn

BLOBS = "/repos/acme/shop/git/blobs"


@pytest.mark.parametrize(
    ("path", "body", "complaint"),
    [
        (BLOBS, {"encoding": "utf-8"}, "'content' is a required property"),
        (BLOBS, {"content": "", "encodng": "base64"}, "describes no field"),
        (f"{BLOBS}?draft=1", {"content": ""}, "takes no parameter draft"),
        ("/graphql", {"query": "{ viewer { nickname } }"}, "schema refuses"),
    ],
)
def test_a_request_that_github_does_not_describe_fails_the_test(path, body, complaint):
    with pytest.raises(AssertionError, match=complaint), GitHubStandIn() as github:
        github.host("acme/shop", {})
        headers = {"Authorization": f"Bearer {github.token(write=True)}"}
        requests.post(github.url + path, json=body, headers=headers, timeout=30)
