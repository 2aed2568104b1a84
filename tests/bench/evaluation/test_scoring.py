import json

from tests.bench.evaluation.case import all_cases, read_case
from tests.bench.evaluation.report import rates, summary
from tests.bench.evaluation.trial import Trial, try_with_replies
from tests.samples.answers import edit, fix, incidents_of

CASE = read_case("python-paging")


def test_a_right_a_wrong_and_a_declined_reply_are_told_apart(tmp_path):
    replies, prompts = tmp_path / "replies", tmp_path / "prompts"
    replies.mkdir()
    awaiting = try_with_replies(CASE, replies, prompts)
    prompt = (prompts / f"{CASE.alias}-0.txt").read_text()
    (fingerprint,) = incidents_of(prompt).values()

    def score(reply):
        (replies / awaiting.detail).write_text(json.dumps(reply))
        return try_with_replies(CASE, replies, prompts)

    def replace(*change):
        return {"fixes": [fix(fingerprint, [edit(prompt, *change)])]}

    trials = [
        score(replace(*CASE.reference[0])),
        score(replace("audit/api.py", "rows[size].id", "rows[-1].id + 1")),
        score({"declined": [{"incident": fingerprint, "reason": "An outage."}]}),
    ]

    assert awaiting.verdict == "awaiting a reply"
    assert [trial.verdict for trial in trials] == [
        "fixed at the first try",
        "wrongly published",
        "declined",
    ]
    assert [(trial.calls, trial.changed_prompts) for trial in trials] == [(1, ())] * 3
    assert [rate[1:3] for rate in rates(trials)] == [(2, 2), (2, 2), (1, 3)]


def test_a_repair_does_not_count_as_a_first_try():
    repaired = Trial(CASE, "fixed after repair", builds=(False, True))

    assert [rate[1:3] for rate in rates([repaired])] == [(1, 1), (0, 1), (1, 1)]


def test_no_rate_is_given_while_a_reply_is_missing():
    trials = [
        Trial(CASE, "fixed at the first try", builds=(True,)),
        Trial(CASE, "awaiting a reply"),
    ]

    assert "%" not in "".join(summary(trials))


def test_every_case_has_a_name_of_its_own_and_a_reference_fix_if_it_is_fixable():
    cases = all_cases()

    assert len({case.alias for case in cases}) == len(cases) >= 20
    assert all((case.mended_files() != case.files) == case.fixable for case in cases)
