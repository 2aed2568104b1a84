"""What follows the opening: repairs, verdicts, comments and withdrawal."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.contracts.checks import CiVerdict
from tests.support.cart import PATH, SLOT, TEST, empty_fix
from tests.support.orders import BRANCH

REPAIR = "total / max(len(prices), 1)"


@pytest.fixture
def pull(desk):
    """Open, red, and with a repair that also does without the first attempt's test."""
    desk.propose(desk.fix.but(regression_test=TEST))
    pull = desk.opened()
    desk.record = desk.record.but(ci=CiVerdict(outcome="red", commit=pull.head))
    desk.propose(empty_fix(desk.context, REPAIR, explanation="It divides by one at least."))
    return pull


def test_a_repair_is_one_more_commit_however_often_it_is_ordered(desk, pull):
    first = pull.head
    desk.shop.change(pull, body=f"My note\n\n{pull.body}")

    reports = [desk.order("amend"), desk.order("amend")]
    desk.record = desk.record.but(pull=reports[0].pull)
    reports.append(desk.order("amend"))

    assert {(report.pull.head, report.rejection) for report in reports} == {(pull.head, None)}
    assert desk.shop.commits_of(pull) == [first, pull.head]
    assert REPAIR.encode() in desk.shop.file(BRANCH, PATH)
    assert desk.shop.file(BRANCH, SLOT.path) is None
    assert pull.body.startswith("My note") and "by one at least" in pull.body
    assert "CI: no result yet" in pull.body


def test_a_repair_that_only_drops_the_test_is_not_taken_for_done(desk, pull):
    desk.propose(desk.fix)

    desk.order("amend")

    assert desk.shop.file(BRANCH, SLOT.path) is None


@pytest.mark.parametrize("write", ["POST /git/commits", "PATCH /git/refs", "PATCH /pulls"])
def test_a_repair_survives_a_write_that_lands_but_fails(desk, pull, write):
    desk.github.fail(502, on=write, after=True)

    assert desk.order("amend").fault
    assert desk.order("amend").pull.head == pull.head

    assert len(desk.shop.commits_of(pull)) == 2 and "by one at least" in pull.body


def test_workers_that_race_add_one_commit(desk, pull):
    desk.github.latency = 0.02

    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: desk.order("amend"), range(3)))

    assert {(report.pull.head, report.rejection) for report in reports} == {(pull.head, None)}
    assert len(desk.shop.commits_of(pull)) == 2


@pytest.mark.parametrize("kind", ["amend", "withdraw"])
@pytest.mark.parametrize("amend", [False, True], ids=["added", "amended"])
def test_a_persons_commit_is_respected(desk, pull, kind, amend):
    theirs = desk.shop.push(BRANCH, {"README.md": "Mine\n"}, amend=amend)

    assert desk.order(kind).rejection.code == "branch_moved"
    assert (desk.shop.tip(BRANCH), pull.state) == (theirs, "open")


def test_a_persons_commit_in_the_middle_of_a_repair_is_kept(desk, pull):
    theirs = []

    def push_first(request):
        if request.method == "PATCH" and "/git/refs" in request.path:
            theirs.append(desk.shop.push(BRANCH, {"README.md": "Mine\n"}))

    desk.github.chaos = push_first

    assert desk.order("amend").rejection.code == "branch_moved"
    assert [desk.shop.tip(BRANCH)] == theirs


def test_a_pull_request_that_a_person_closed_stays_refused(desk, pull):
    desk.shop.close(pull)
    writes = len(desk.github.writes)

    for kind in ("amend", "update", "withdraw"):
        report = desk.order(kind, ready=True, topic="note", comment="Note")
        assert (report.rejection.code, report.pull.state) == ("not_open", "closed")
        assert not report.pull.withdrawn
    assert len(desk.github.writes) == writes


def test_green_ci_updates_the_body_marks_it_ready_and_asks_the_reviewers(desk):
    pull = desk.opened()
    desk.target["reviewers"] = ["maintainer", "outsider"]
    desk.record = desk.record.but(ci=CiVerdict(outcome="green", commit=pull.head))

    report = desk.order("update", ready=True)

    assert (pull.draft, report.pull.draft, pull.reviewers) == (False, False, ["maintainer"])
    assert f"CI on `{pull.head[:7]}` passed" in pull.body and pull.comments == []
    assert report.fault is None and "outsider" in report.warnings[0]


def test_an_expired_context_does_not_keep_a_draft_from_being_ready(desk, pull):
    desk.context, body = None, pull.body

    report = desk.order("update", ready=True)

    assert (pull.draft, pull.body) == (False, body) and "expired" in report.warnings[0]


def test_a_comment_is_made_once_even_after_the_merge(desk, pull):
    desk.shop.merge(pull, delete_branch=True)
    desk.github.fail(502, on="POST /comments", after=True)

    for _ in range(2):
        report = desk.order("comment", topic="verdict", comment="It is gone.", quote="a\n```\nb")

    [comment] = pull.comments
    assert comment.body.startswith("It is gone.\n\n````text\na\n```\nb\n````")
    assert report.pull.state == "merged"


def test_withdrawing_comments_and_closes_once(desk, pull):
    desk.github.fail(502, on="PATCH /pulls")

    reports = [desk.order("withdraw", topic="conflict", comment="It conflicts.") for _ in range(3)]

    assert reports[0].fault
    assert {(r.pull.state, r.pull.withdrawn, r.rejection) for r in reports[1:]} == {
        ("closed", True, None)
    }
    assert (pull.state, len(pull.comments)) == ("closed", 1)
