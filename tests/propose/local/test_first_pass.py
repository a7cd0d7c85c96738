"""With the shipped weights. None of these sentences is among the examples that they were trained on."""

import pytest

from extractor.propose.local import classifiers, first_pass, lines
from extractor.propose.local.context import context_of
from extractor.propose.local.first_pass import Point
from extractor.propose.local.sentences import exchanges, sentences_of
from tests.support.turns import conversation

CAUSE = "The report was empty because the query in sales.sql compared dates as text, so it now casts them."
RULE = "never delete a branch without asking me first"


@pytest.fixture(params=["spelling", pytest.param("meaning", marks=pytest.mark.models)])
def readers(request):
    return classifiers.load(request.param)


def split(*said):
    return sentences_of(exchanges(conversation(*said)))


def chosen(readers, *said):
    return [each.sentence.text for each in first_pass.choose(first_pass.weigh(split(*said), readers), readers)]


def test_what_lasts_is_chosen_and_the_talk_around_it_is_not(readers):
    assert chosen(
        readers,
        "user: why is the report empty?",
        "assistant: Let me check how sales.sql filters the rows first.",
        "tool: 0 rows",
        f"assistant: {CAUSE} All 12 tests pass.",
        f"user: thanks. {RULE}",
        "assistant: Understood. Anything else?",
    ) == [CAUSE, RULE]


def test_general_advice_gives_nothing(readers):
    advice = "You could add an index. Caching often helps too. Would you like me to look into it?"
    assert chosen(readers, "user: how do people speed up a database?", f"assistant: {advice}") == []


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        ("As I said, the mail queue of the shop is limited to 500 messages.", 1),
        ("The mail queue of the shop is limited to 900 messages.", 2),
    ],
)
def test_a_repeat_is_left_out_but_a_new_value_is_not(later, kept):
    said = split("user: The mail queue of the shop is limited to 500 messages.", "assistant: 👍", f"user: {later}")
    assert len(first_pass.choose([Point(each, 3, "config") for each in said], classifiers.load("spelling"))) == kept


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ("The staging database is hosted on the old rack.", "The staging database"),
        ("Invoices from the print shop are paid within 30 days.", "Invoices from the print shop"),
        ("領収書の画像はサーバーに保存されません。", "領収書の画像"),
    ],
)
def test_a_line_is_cut_after_its_subject_and_loses_no_word(readers, line, subject):
    triple = lines.read(line, readers).triple
    assert triple.subject == subject
    assert "".join(triple).replace(" ", "") == line.replace(" ", "").rstrip(".。")


@pytest.mark.models
def test_a_line_that_leans_on_the_chat_or_only_passes_is_told_from_a_fact():
    readers = classifiers.load("meaning")
    fact = lines.read("The staging database is hosted on the old rack in the basement.", readers)
    assert fact.stands_alone > 0 > lines.read("It only applies to that one.", readers).stands_alone
    assert fact.passes < 0 < lines.read("The agent suggests adding a retry to the upload.", readers).passes


def test_an_item_of_a_list_is_understood_by_the_request_and_its_heading():
    said = split(
        "user: please speed up the export", "assistant: Changes to the exporter:\n- Uses gzip now\n- Skips old rows"
    )
    assert [each.text for each in context_of(said[-1], said)] == [
        "please speed up the export",
        "Changes to the exporter:",
    ]


def test_terse_rules_are_no_repeats_of_each_other():
    said = split("user: No, use uv, not pip. Never use npm. Never deploy on Fridays.")
    assert len(first_pass.choose([Point(each, 3, "correction") for each in said], classifiers.load("spelling"))) == 3


@pytest.mark.parametrize(
    "code", ["```\nTraceback\n```", "see: ```\nTraceback\n```", "```Traceback``` again", "1. ```sh\nTraceback\n```"]
)
def test_code_is_left_out_wherever_its_fence_opens_and_the_rest_is_read(code):
    texts = [each.text for each in split(f"user: {code}\nAlways use pnpm.")]
    assert (texts[-1], any("Traceback" in text for text in texts)) == ("Always use pnpm.", False)
