import pytest

from shared.contracts.messages import Analyzed, Fault, Publish, Resume, Send
from shared.faults import ServiceFault
from shared.queues import connect_queues
from tests.support.azurite import data_account, empty_account


def test_a_send_reaches_its_phase_as_plain_json_whatever_its_characters():
    account = data_account()
    queues = connect_queues(account.storage, pytest.fail)
    report = Analyzed(batch="b", round=0, attempt=1, fault=Fault(cause="<é&\x00\uffff>"))
    for queue, message in {"collect": report, "publish": Publish(fix="f", token="t")}.items():
        queues.send(Send(message))
        received = account.queues.get_queue_client(queue).receive_message()
        assert message.decode(received.content) == message


def test_a_delayed_send_is_hidden_even_if_the_delay_is_longer_than_storage_allows():
    account = data_account()
    queues = connect_queues(account.storage, pytest.fail)
    for delay in (600.5, 30 * 86_400, -3):
        queues.send(Send(Resume(), delay))
    assert queues.length("collect") == 3
    assert len(account.queues.get_queue_client("collect").peek_messages(32)) == 1


def test_a_missing_queue_is_named():
    with pytest.raises(ServiceFault, match=r"queue collect \(QueueNotFound\)"):
        connect_queues(empty_account().storage, pytest.fail).send(Send(Resume()))
