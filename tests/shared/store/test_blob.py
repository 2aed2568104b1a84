import pytest
from werkzeug import Response

from shared.faults import BadInput, ServiceFault
from shared.settings.schema import StorageSettings
from shared.store.connect import connect_store
from tests.support.azurite import KEY, Account, empty_account


def test_a_missing_container_is_a_fault_and_not_an_empty_ledger():
    store = connect_store(empty_account().storage, pytest.fail)
    for use in (
        lambda: store.read("ledger", "head"),
        lambda: store.write("ledger", "head", b"{}"),
        lambda: list(store.keys("ledger")),
    ):
        with pytest.raises(ServiceFault, match=r"ledger \(ContainerNotFound\)") as raised:
            use()
        assert raised.value.fault.needs_person


def test_a_refusal_names_the_container():
    wrong_key = empty_account().connection_string.replace(KEY, "d3Jvbmc=")
    store = connect_store(StorageSettings(connection_string=wrong_key), pytest.fail)
    with pytest.raises(ServiceFault, match=r"write to the container fixes .* lacks the role"):
        store.write("fixes", "a", b"{}")


@pytest.mark.parametrize("storage", [{}, {"connection_string": "hunter2"}])
def test_an_unusable_account_setting_is_named(storage):
    with pytest.raises(BadInput, match=r"^storage\.") as raised:
        connect_store(StorageSettings(**storage), pytest.fail)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("overwritten", [False, True])
def test_a_write_whose_answer_was_lost_is_never_called_a_lost_race(httpserver, overwritten):
    marks = []

    def storage(request):
        if request.method == "HEAD":
            mark = "other" if overwritten else marks[0]
            return Response(headers={"x-ms-meta-write": mark, "ETag": '"2"'})
        marks.append(request.headers["x-ms-meta-write"])
        if len(marks) == 1:
            return Response(status=500, headers={"x-ms-error-code": "OperationTimedOut"})
        return Response(status=412, headers={"x-ms-error-code": "ConditionNotMet"})

    httpserver.expect_request("/lossy/ledger/head").respond_with_handler(storage)
    store = connect_store(Account("lossy", httpserver.port, 0).storage, pytest.fail)
    if overwritten:
        with pytest.raises(ServiceFault, match="unknown"):
            store.write("ledger", "head", b"{}", '"1"')
    else:
        assert store.write("ledger", "head", b"{}", '"1"') == '"2"'
