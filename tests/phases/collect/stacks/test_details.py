import pytest

from phases.collect.stacks.details import read_details
from tests.support import traces
from tests.support.exports import functions_details


def test_a_frame_without_symbols_has_no_file_and_no_line():
    frame = read_details(traces.dotnet_parsed(), "", "").frames[1]
    assert (frame.owner, frame.function, frame.file, frame.line) == (
        "Shop.Cart",
        "Total",
        None,
        None,
    )


def test_opencensus_levels_do_not_reverse_the_stack():
    trace = read_details(traces.python_parsed(), "", "")
    assert (trace.runtime, [f.function for f in trace.frames]) == ("python", ["total", "checkout"])


def test_the_hosts_frames_give_way_to_the_workers():
    trace = read_details(traces.python_on_functions(), "", "")
    assert [(thrown.type, thrown.message) for thrown in trace.chain] == [("KeyError", "'sku-17'")]
    assert [frame.file for frame in trace.frames] == ["/app/shop/cart.py", "/app/shop/api.py"]


def test_a_newer_host_gives_the_type_on_a_line_of_its_own():
    details = functions_details("No price.", "   at Shop.Cart.Total()")
    details[1]["message"] = details[1]["message"].replace("\n", "\nType: Shop.NoPrice\n", 1)
    (thrown,) = read_details(details, "", "").chain
    assert (thrown.type, thrown.message, len(thrown.frames)) == ("Shop.NoPrice", "No price.", 1)


def test_a_worker_that_sent_no_stack():
    (thrown,) = read_details(functions_details("KeyError: 'sku'", ""), "", "").chain
    assert (thrown.type, thrown.frames) == ("KeyError", ())


def test_a_traceback_cut_before_its_last_line_takes_the_rows_type():
    details = [{"rawStack": traces.python().partition("KeyError")[0]}]
    (thrown,) = read_details(details, "KeyError", "Order failed").chain
    assert (thrown.type, thrown.message, len(thrown.frames)) == ("KeyError", "Order failed", 2)


def test_a_line_of_the_message_cannot_pass_for_the_type():
    details = [{"type": "TypeError", "rawStack": traces.node(message="bad\nRangeError: pasted")}]
    assert read_details(details, "", "").chain[0].type == "TypeError"


def test_the_sdks_note_of_too_many_exceptions_is_no_cause():
    note = {"id": "9", "outerId": "77", "type": "M.A.InnerExceptionCountExceededException"}
    trace = read_details([*traces.dotnet_parsed(), note], "", "")
    assert trace.chain[0].type.endswith("KeyNotFoundException")


@pytest.mark.parametrize("nothing", ["None", "undefined", "", None])
def test_an_exporters_word_for_nothing(nothing):
    details = [{"type": nothing, "message": nothing, "rawStack": nothing}]
    (thrown,) = read_details(details, "undefined", "").chain
    assert (thrown.type, thrown.message, thrown.frames) == ("UnknownException", "", ())
