"""What a reviewer reads, and what GitHub would act on in it."""

import re
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from phases.publish.change import TEST_WITHHELD, judge
from phases.publish.job import Job
from phases.publish.text.body import render_adopted_body, render_body, render_comment
from phases.publish.text.commit import adopted_title, render_commit_message, render_title
from phases.publish.text.portal import events_query, portal_link
from phases.publish.text.story import Story
from phases.publish.text.withheld import Withheld, withhold
from shared.contracts.checks import Check, CiVerdict
from shared.contracts.context import Suspect
from shared.ledger.records import Order
from shared.settings.schema import Target
from tests.standins.logs import CLASSIC_TABLES
from tests.support.cart import EMPTY, SLOT, TEST, ZONE, cart_context, empty_fix
from tests.support.kusto import diagnostics
from tests.support.orders import NOW, cart_incident, fix_record, round_of

RESOURCE = "/subscriptions/0/resourceGroups/shop/providers/microsoft.insights/components/shop"
TARGET = Target(name="shop", repository="github:acme/shop", resource=RESOURCE)
CONTEXT = cart_context()
FIX = empty_fix(CONTEXT)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])

HOSTILE = [
    *("@octocat", "@acme/team", "@\u200boctocat", "fixes #12", "closes acme/shop#3", "GH-7"),
    *("resolves https://github.com/acme/shop/issues/9", "www.example.com", "eve@example.com"),
    *("![x](//example.com/x.png)", "[x](y)", "[x]: y", "<img src=x>", "<!-- tracemend:end -->"),
    *("[skip ci]", "[CI SKIP]", "[no ci]", "[skip\nactions]", "***NO_CI***", "&#64;octocat"),
    *("\n\nCo-authored-by: Eve", "\nskip-checks: true", "\nTracemend-Sites: a", "\n# Approved"),
    *("BREAKING CHANGE: all", "This reverts commit abcdef0", "\x1b[2J", "\u202e", "\x00"),
    *("`", "``", "```", "\\", "**", "_", "~~", "- ", "12. ", "> ", "---", "|", " ", "\n", "x"),
]
ACTS = re.compile(
    r"@\w|#\d|GH-\d|://|www\.|<!--|\[(?:skip (?:ci|actions)|ci skip|no ci)\]|\*\*\*NO_CI"
    r"|-by:|skip-checks:|Tracemend-\w+:|BREAKING CHANGE:|reverts commit|[\x00\x1b\u202e\u200b]",
    re.IGNORECASE,
)


def told(fix=FIX, *, incidents=None, context=CONTEXT, target=TARGET, public=False, **record):
    incidents = incidents or (cart_incident(),)
    record = fix_record(fix, **record)
    withheld = withhold(incidents, context) if public else Withheld()
    change = judge(Job(record, record.order, incidents, context), withheld, same_process=True)
    return Story(record, target, incidents, withheld), change


def shape(markdown):
    """The elements that it renders as, apart from text and code."""
    blocks = MARKDOWN.parse(markdown)
    inline = [child for block in blocks for child in block.children or ()]
    return [t.type for t in blocks + inline if t.type not in ("text", "code_inline", "softbreak")]


def test_the_body_tells_the_whole_story_in_one_screen():
    suspect = Suspect(commit="9f2c41d07be3" + "0" * 28, subject="Show the mean", committed_at=NOW)
    shown = CONTEXT.incidents[0].but(suspect=suspect, changed_since="It may be fixed already.")
    story, change = told(
        FIX.but(regression_test=TEST),
        context=CONTEXT.but(incidents=(shown,)),
        incidents=(cart_incident(), cart_incident(fingerprint=ZONE)),
        stamp=fix_record(FIX).stamp.but(fingerprints=(EMPTY, ZONE)),
    )

    body = render_body(story, change)

    for fact in (
        "`ZeroDivisionError` in `average_price` at `shop/cart.py:8`",
        "`division by zero`",
        "1,412 events for 37 users in `shop-api` during `POST /checkout`",
        "since 2026-03-01 08:30 UTC",
        "(https://portal.azure.com/",
        FIX.root_cause,
        FIX.explanation,
        "9f2c41d07be3 `Show the mean`",
        "It may be fixed already.",
        f"`{SLOT.path}` (new regression test)",
        "**Proof:** static checks only",
        "- Passed: apply, policy,",
        "`claude-sonnet-5-5`) · high confidence · diff score 1.00 · 1 round · cost $0.04",
        f"`{EMPTY}`, `{ZONE}`",
    ):
        assert fact in body
    assert len(body.splitlines()) <= 40


@pytest.mark.parametrize(
    ("outcome", "proof", "said"),
    [
        ("green", "this repository's CI passed", "CI on `abcdef0` passed"),
        ("red", "static checks only", "CI on `abcdef0` failed"),
        ("red_on_base", "static checks only", "as it does on the base branch"),
        ("never_ran", "static checks only", "has not built this fix"),
    ],
)
def test_only_green_ci_raises_the_proof(outcome, proof, said):
    jobs = (Check(name="test", result="passed"), Check(name="deploy", result="not_run"))

    body = render_body(*told(), CiVerdict(outcome=outcome, commit="abcdef012", checks=jobs))

    assert f"**Proof:** {proof}" in body and said in body
    assert "  - Passed: `test`\n  - Not run: `deploy`" in body


@pytest.mark.parametrize(
    ("title_format", "title"),
    [
        ("{title}", "Price an empty cart at zero"),
        ("fix({service}): {title} AB#12", "fix(shop-api): Price an empty cart at zero AB#12"),
        ("{exception_type} {fingerprint}", f"ZeroDivisionError {EMPTY}"),
    ],
)
def test_the_title_has_the_targets_format_and_is_the_commits_subject(title_format, title):
    story, change = told(target=TARGET.model_copy(update={"title_format": title_format}))

    assert render_title(story, change) == title
    assert render_commit_message(story, change).startswith(f"{title}\n\nRoot cause: `average_")


def test_a_formats_brackets_cannot_be_used_to_skip_ci():
    target = TARGET.model_copy(update={"title_format": "[{service}] {title}"})

    title = render_title(*told(target=target, incidents=(cart_incident(service="skip ci"),)))

    assert title.startswith("(skip ci) ")


def everything_said_with(text):
    fix = FIX.but(title=text, root_cause=text, explanation=text)
    incident = cart_incident(text, exception_type=text, service=text, operation=text)
    suspect = Suspect(commit="a" * 40, subject=text)
    shown = CONTEXT.incidents[0].but(changed_since=text, suspect=suspect)
    check = Check(name="build", result="not_run", detail=text)
    story, change = told(
        incidents=(incident,),
        context=CONTEXT.but(incidents=(shown,)),
        target=TARGET.model_copy(update={"resource": None}),
        rounds=(round_of(fix, checks=(check,)).but(model=text),),
    )
    ci = CiVerdict(outcome="red", commit="a" * 40, detail=text, checks=(check.but(name=text),))
    order = Order(kind="comment", token="t", comment=" ".join(text.split()), quote=text)
    pages = [
        render_body(story, change, ci),
        render_adopted_body(story, f"Subject\n\n{' '.join(text.split())}"),
        render_comment(story, order),
    ]
    return pages, [render_commit_message(story, change), adopted_title(story, text)]


HARMLESS_PAGES, _ = everything_said_with("harmless")


def assert_inert(text):
    pages, plain = everything_said_with(text)
    assert [found for said in pages + plain for found in ACTS.findall(said)] == []
    assert list(map(shape, pages)) == list(map(shape, HARMLESS_PAGES))


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_is_only_text(text):
    assert_inert(f"{text} and {text}")


@settings(max_examples=80)
@given(st.lists(st.sampled_from(HOSTILE), max_size=6))
def test_hostile_pieces_do_not_combine(pieces):
    assert_inert("".join(pieces) + " end")


def test_secrets_are_redacted_wherever_they_come_from():
    token = "ghp_" + "a1B2c3D4e5F6" * 3

    pages, plain = everything_said_with(
        f"{token} or {token[:9]}\u200b{token[9:]} or MASKED_SECRET_abcdef_1_ from 203.0.113.9"
    )

    said = "".join(pages + plain)
    assert not any(secret in said for secret in (token[9:], "MASKED_SECRET", "203.0.113.9"))


def test_long_text_is_cut_to_githubs_limits():
    pages, (message, title) = everything_said_with("word\n" * 3_000)

    assert max(map(len, pages)) < 8_000 and len(title) <= 256
    assert len(message.partition("\n")[0]) <= 256


MESSAGE = "No prices in cart 'blue-heron' of Marguerite, order 884213: the basket was never filled"


@pytest.mark.parametrize(
    "repeated",
    [
        MESSAGE,
        MESSAGE.upper().replace(" ", "\n"),
        "`Blue-Heron` is empty",
        "marguerite's cart",
        "see 884213",
        "so the basket was never filled.",
    ],
)
def test_a_public_repository_gets_no_message_even_second_hand(repeated):
    fix = FIX.but(title=repeated, root_cause=repeated, explanation=f"Now {repeated}")
    incident = cart_incident(MESSAGE, operation="GET /carts/884213")
    story, change = told(fix, incidents=(incident,), public=True)
    order = Order(kind="comment", token="t", comment="CI failed.", quote=repeated)

    said = [render_body(story, change), render_commit_message(story, change)]
    said.append(render_comment(story, order))

    for text in said:
        assert "withheld" in text
        assert not re.search(r"heron|marguerite|884213|never\s+filled", unquote(text), re.I)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("'zone'", "Default the `zone` key"),
        ("division by zero", "Avoid a division by zero"),
        ("Index was out of range. (Parameter 'index')", "Check the index parameter"),
        ("unsupported operand type(s) for +: 'int' and 'NoneType'", "Start from an `int`"),
    ],
)
def test_words_of_the_source_and_the_runtimes_stock_phrases_stay_readable(message, words):
    story, change = told(FIX.but(title=words), incidents=(cart_incident(message),), public=True)

    assert render_title(story, change) == words


def test_a_test_that_repeats_a_users_data_is_not_made_public():
    fix = FIX.but(regression_test=TEST.replace("[]", "[] * 884213"))
    proved = round_of(
        fix, proof="regression_test", checks=(Check(name="regression_test", result="passed"),)
    )

    _, change = told(incidents=(cart_incident(MESSAGE),), public=True, rounds=(proved,))

    assert SLOT.path not in change.files and TEST_WITHHELD in change.checked.notes
    assert change.checked.proof == "tests"
    assert "regression_test" not in [check.name for check in change.checked.checks]


def test_the_portal_link_holds_names_as_text():
    link = portal_link(TARGET, cart_incident(service='a") | take 1 //\\\n'))

    resource, query = re.fullmatch(r".*/resourceId/([^/]+)/.*/query/([\w%.~-]+)", link).groups()
    assert unquote(resource) == RESOURCE
    assert '| where cloud_RoleName startswith "a\\") | take 1 //\\\\"\n' in unquote(query)
    assert 'contains "average_price"' in unquote(query)


def test_microsofts_analyser_accepts_the_portals_query():
    hostile = cart_incident(service='é") | take 1 //\\', exception_type='"\n', first_seen=None)

    queries = [events_query(cart_incident()), events_query(hostile)]

    assert diagnostics(queries, CLASSIC_TABLES) == [[], []]
