import pytest

from extractor.propose.local.choosing import choose
from extractor.propose.local.remarks import Session
from extractor.propose.local.sentences import MAX_BYTES, read_exchanges
from tests.support.turns import conversation


def chosen(*lines):
    session = Session("s1", conversation(*lines))
    claims = choose(read_exchanges(session), session)
    return [(claim.text, [turn.line for turn in claim.turns]) for claim in claims]


def test_greetings_questions_progress_and_guesses_never_reach_the_model():
    assert not chosen(
        "user: hi! why is the Jenkins build slow?",
        "assistant: Let me check the Jenkins logs. It might be the Gradle cache. Shall I go on?",
    )


def test_markup_and_lead_ins_are_stripped_and_code_is_left_out():
    text = "## Result\n\nGot it: **Varnish** listens on `6081`.\n```\nbackend Main port 8080\n```\n| Name | 9090 |"
    assert chosen(f"assistant: {text}") == [("Varnish listens on 6081", [1])]


def test_pasted_text_and_sentences_that_held_a_secret_are_left_out():
    assert not chosen("user: > The Gold tier is approved for 12 months.\n\nThe Vault token is [REDACTED] as of 2026")


def test_a_password_that_redaction_missed_is_left_out():
    assert not chosen("user: the Grafana pw is correct-horse-7")


def test_what_both_say_is_one_claim_that_cites_both():
    assert chosen("user: put the TTL at 90 seconds", "assistant: The cache TTL is now 90 seconds.") == [
        ("The cache TTL is now 90 seconds", [1, 2])
    ]


@pytest.mark.parametrize(
    ("reply", "claims"),
    [
        ("yes, do that", [("moving the archive to Glacier", [1, 2])]),
        ("no thanks", []),
        ("maybe later", []),
        ("what time is it?", []),
    ],
)
def test_an_offer_counts_only_when_it_is_taken_up(reply, claims):
    assert chosen("assistant: I suggest moving the archive to Glacier.", f"user: {reply}") == claims


def test_of_several_options_only_the_chosen_one_counts():
    options = "assistant: Two options:\n\n1. Host the wiki on Heroku\n2. Host the wiki on Render\n\nWhich one?"
    assert chosen(options, "user: the second one") == [("Host the wiki on Render", [1, 2])]
    assert chosen(options, "user: yes") == []


def test_a_corrected_value_is_dropped():
    assert chosen(
        "user: The metrics port is 9100.", "assistant: Noted.", "user: Correction: the metrics port is 9200, not 9100."
    ) == [("the metrics port is 9200, not 9100", [3])]


def test_what_the_person_denies_is_dropped():
    assert chosen("assistant: The billing workers use Docker images.", "user: we don't use Docker for workers") == [
        ("we don't use Docker for workers", [2])
    ]


def test_look_alikes_both_stay():
    assert chosen(
        "user: The staging metrics port is 9100.", "assistant: Noted.", "user: The production metrics port is 9200."
    ) == [("The staging metrics port is 9100", [1]), ("The production metrics port is 9200", [3])]


def test_a_diagnosis_that_the_person_disproves_is_dropped():
    assert not chosen("assistant: Uploads failed because Nginx had a low limit.", "user: still broken")


def test_a_sentence_that_points_back_is_joined_to_the_one_before():
    assert chosen("assistant: The Redis log had no rotation. I capped it at 200 MB.") == [
        ("The Redis log had no rotation; I capped it at 200 MB", [1])
    ]


def test_general_knowledge_is_left_out():
    assert not chosen("user: explain Raft", "assistant: Raft elects a leader with a majority of 3 or 5 nodes.")


@pytest.mark.parametrize(
    "text",
    ["Port 80 is open, " * 300, "端口是8080，" * 400, "端" * 5000, "A1" * 5000],
    ids=["clauses", "unspaced clauses", "unspaced", "one word"],
)
def test_no_claim_is_too_long_for_the_context(text):
    claims = chosen(f"user: {text}", "user: The metrics port is 9100.")
    assert claims
    assert all(len(claim.encode()) <= MAX_BYTES for claim, _ in claims)
