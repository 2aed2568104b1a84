"""For a caller that knows that no other worker is alive: the CLI, while it holds its lock."""

from phases.collect.life.attempts import drop_batch
from phases.collect.life.budget import settle
from phases.collect.life.lifecycle import Event
from phases.collect.life.transaction import Transaction
from phases.collect.life.work import Work
from phases.collect.services import CollectServices
from shared.store.keys import claim_key, reply_key


def take_over(services: CollectServices) -> None:
    """Makes all work due now, and gives up the batches that have not been paid for.

    The user is there to see a fault again, so pauses end too.
    """
    work = Work(services)
    saved = set(services.store.keys("fixes")) if work.look().agenda.batches else set()

    def take(ledger: Transaction) -> None:
        agenda = ledger.agenda
        agenda.model_pause = None
        agenda.due = dict.fromkeys(agenda.due, ledger.now)
        for target in agenda.targets.values():
            target.faults = {}
        for id, batch in list(agenda.batches.items()):
            batch.due = ledger.now
            if reply_key(id, batch.round) not in saved:
                if claim_key(id, batch.round, batch.attempt) not in saved:
                    settle(agenda, batch, batch.attempt, 0.0)
                drop_batch(ledger, id, Event.PUT_BACK, "queued", "an earlier run was cut short")

    work.change(take)
