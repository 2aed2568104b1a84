import pytest

from tests.standins.github import GitHubStandIn
from tests.support.clock import FakeClock
from tests.support.repositories import FILES


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def github(clock):
    with GitHubStandIn(clock) as stand_in:
        yield stand_in


@pytest.fixture
def shop(github):
    return github.host("acme/shop", FILES)


@pytest.fixture
def reader(github, shop):
    return github.open(shop)


@pytest.fixture
def writer(github, shop):
    return github.open(shop, write=True)
