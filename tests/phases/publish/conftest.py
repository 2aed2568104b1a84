import pytest

from phases.publish.handler import handle
from phases.publish.services import connect
from shared.contracts.messages import Publish
from shared.ledger.records import Order
from shared.settings.schema import PublishSettings, Settings, Target
from shared.store.keys import context_key
from tests.standins.github import GitHubStandIn
from tests.support.cart import PATH, SOURCE, cart_context, empty_fix
from tests.support.orders import cart_incident, fix_record, round_of, write_ledger
from tests.support.store import MemoryStore


class Desk:
    """Plays collect: it writes the record and the context, and hands publish an order."""

    def __init__(self, github, source=None):
        self.github = github
        self.shop = github.host("acme/shop", source or {PATH: SOURCE, "README.md": "A shop\n"})
        self.context = cart_context(self.shop.tip("main"))
        self.fix = empty_fix(self.context)
        self.record = fix_record(self.fix)
        self.incident = cart_incident()
        self.target = {"name": "shop", "repository": self.shop.spec, "labels": ["bug"]}
        self.phase = "publish"
        self.credential = github.credential(write=True)

    def propose(self, fix, **claims):
        self.record = self.record.but(rounds=(round_of(fix, **claims),))

    def services(self, kind="open", **order):
        store = MemoryStore()
        record = self.record.but(order=Order(kind=kind, token="t1", **order))
        write_ledger(store, record, self.incident)
        if self.context:
            store.write("contexts", context_key("b1", 0), self.context.encode())
        settings = Settings(
            phase=self.phase,
            targets=(Target(**self.target),),
            github=self.github.settings,
            publish=PublishSettings(github=self.credential),
        )
        return connect(settings, store, None)

    def order(self, kind="open", **order):
        [send] = handle(Publish(fix="f1", token="t1"), self.services(kind, **order))
        return send.message

    def opened(self):
        self.record = self.record.but(pull=self.order().pull)
        return self.shop.pulls[0]


@pytest.fixture
def github():
    with GitHubStandIn() as github:
        yield github


@pytest.fixture
def desk_for(github):
    return lambda source: Desk(github, source)


@pytest.fixture
def desk(github):
    return Desk(github)
