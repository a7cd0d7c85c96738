from itertools import count
from types import SimpleNamespace

import pytest

from extractor.llm.protocol import RequestFailed
from extractor.propose.local import classifiers, first_pass, recipe
from extractor.propose.local.first_pass import Point
from tests.support.turns import conversation

SAID = "btw the mail queue holds 500 messages at most"
NOTE = "The mail queue is limited to 500 messages."


@pytest.fixture(autouse=True)
def numbers_are_points(monkeypatch):
    """Which sentences are chosen is for test_first_pass.py."""

    def choose(points, classifiers):
        return [Point(each.sentence, 1.5, "config") for each in points if any(map(str.isdecimal, each.sentence.text))]

    monkeypatch.setattr(first_pass, "choose", choose)


@pytest.fixture
def by_meaning(monkeypatch):
    readers = classifiers.load("meaning")
    monkeypatch.setattr(classifiers, "load", lambda name: readers)


def facts(proposals):
    return [fact for proposed in proposals for fact in proposed.facts]


def statement(fact):
    return f"{fact['subject']} {fact['predicate']} {fact['object']}"


def test_code_supplies_the_citation_and_the_quote(propose, model):
    model.notes["queue"] = NOTE
    greeting, choice = propose(conversation("user: hello", "assistant: Hi!", f"user: {SAID}"))
    assert (greeting.facts, greeting.covers, greeting.answers) == ([], ("s1/1", "s1/2"), ())
    assert (choice.covers, len(choice.answers)) == (("s1/3",), 1)
    (fact,) = choice.facts
    assert (fact["subject"], statement(fact)) == ("The mail queue", NOTE.removesuffix("."))
    assert (fact["source"], fact["quote"], fact["kind"], fact["unsure"]) == ("s1:3", SAID, "config", False)


@pytest.mark.parametrize(
    "note",
    [
        "Originals are kept for 90 days.",
        "Die Warteschlange für Post fasst höchstens 500 Nachrichten.",
        "",
    ],
)
def test_a_copied_translated_or_empty_note_gives_way_to_the_owners_words(propose, model, note):
    model.notes["queue"] = note
    (fact,) = facts(propose(conversation(f"user: {SAID}")))
    assert statement(fact) == f"The user stated {SAID}"


@pytest.mark.models
def test_so_does_a_note_that_retells_the_chat(propose, model, by_meaning):
    model.notes["queue"] = "The agent suggests checking whether the mail queue holds 500 messages."
    (fact,) = facts(propose(conversation(f"user: {SAID}")))
    assert statement(fact) == f"The user stated {SAID}"


@pytest.mark.models
def test_what_leans_on_the_chat_in_every_wording_waits_for_review(propose, model, by_meaning):
    model.notes["500"] = "It is 500 then."
    (fact,) = facts(propose(conversation("user: ok make it 500 then")))
    assert (fact["object"], fact["unsure"]) == ("ok make it 500 then", True)


@pytest.mark.models
def test_a_rule_that_the_model_waters_down_is_kept_in_the_owners_words(propose, model, by_meaning, monkeypatch):
    monkeypatch.setattr(first_pass, "choose", lambda points, _: [Point(points[0].sentence, 0, "correction")])
    model.notes["force"] = "You might want to avoid a force push to release."
    (fact,) = facts(propose(conversation("user: Never force push to release.")))
    assert (statement(fact), fact["unsure"]) == ("The user stated Never force push to release.", False)


def test_a_corrected_value_does_not_come_back_from_the_context(propose, model):
    model.notes["900"] = "The mail queue limit is 500, but should be set to 900."
    old, new = conversation("assistant: The mail queue limit is 500.", "user: no, set the limit to 900")
    (fact,) = facts(propose([new], [old]))
    assert statement(fact) == "The user stated no, set the limit to 900"


def test_what_the_model_adds_from_elsewhere_is_cut_off(propose, model):
    model.notes["queue"] = f"{NOTE} Run this again tomorrow."
    (fact,) = facts(propose(conversation(f"user: {SAID}")))
    assert statement(fact) == NOTE.removesuffix(".")


def test_a_turn_that_was_read_before_is_context_and_is_cited_if_the_note_draws_on_it(propose, model):
    model.notes["900"] = "The mail queue limit is set to 900."
    *context, reply = conversation(
        "user: hi", "assistant: Is the mail queue limit of 500 fine?", "user: no, set it to 900"
    )
    (proposed,) = propose([reply], context)
    assert [request.text for request in model.requests] == [
        "(Agent: Is the mail queue limit of 500 fine?)\nUser: no, set it to 900"
    ]
    assert ([fact["source"] for fact in proposed.facts], proposed.covers) == (["s1:2-3"], ("s1/3",))


@pytest.mark.parametrize("speaker", ["guest", "user (pasted)", "user (forwarded)", "user (scheduled)"])
def test_other_peoples_words_are_finished_without_a_question(propose, model, speaker):
    (proposed,) = propose(conversation(f"{speaker}: {SAID}"))
    assert (proposed.facts, proposed.covers, model.requests) == ([], ("s1/1",), [])


def test_chinese_gets_examples_in_its_own_script(propose, model):
    propose(conversation("user: 队列上限是500", "assistant: OK.", f"user: {SAID}"))
    assert [request.examples[0][1].isascii() for request in model.requests] == [False, True]


def test_a_long_session_is_weighed_in_stretches_and_no_sentence_twice(propose, model, monkeypatch):
    monkeypatch.setattr(recipe, "_STRETCH", 50)
    turns = conversation(*(line for n in range(5) for line in ("user: next", f"assistant: Queue {n} holds the mail.")))
    assert [key for proposed in propose(turns) for key in proposed.covers] == [turn.key for turn in turns]
    assert len(model.requests) == 5


def test_at_the_deadline_the_rest_stays_unread_and_no_call_is_made_twice(propose, model, monkeypatch):
    turns = conversation(f"user: {SAID}", "assistant: Noted.", "user: The wiki is on port 81, ok. The CDN has 3 zones.")
    monkeypatch.setattr(recipe, "time", SimpleNamespace(monotonic=count().__next__))  # a second for each step
    assert [proposed.covers for proposed in propose(turns, deadline=3)] == [("s1/1", "s1/2")]
    assert len(model.requests) == 2
    assert [proposed.covers for proposed in propose(turns[2:], turns[:2])] == [("s1/3",)]
    assert len(model.requests) == 3


def test_a_run_whose_time_goes_on_weighing_still_finishes_an_exchange(propose, monkeypatch):
    monkeypatch.setattr(recipe, "time", SimpleNamespace(monotonic=count(0, 70).__next__))
    turns = conversation(f"user: {SAID}", "assistant: Noted.", "user: The CDN has 3 zones.")
    assert [proposed.covers for proposed in propose(turns, deadline=60)] == [("s1/1", "s1/2")]


def test_a_long_answer_to_a_stranger_is_not_read_when_it_is_resumed_or_split(propose, model, monkeypatch):
    monkeypatch.setattr(recipe, "_STRETCH", 50)
    turns = conversation("guest: what is new?", *(f"assistant: Queue {n} holds the mail." for n in range(12)))
    assert [key for proposed in propose(turns[7:], turns[:7]) for key in proposed.covers] == [t.key for t in turns[7:]]
    assert model.requests == []


def test_a_failed_call_is_reported_and_leaves_its_turns_unread(propose, model):
    model.failure = RequestFailed("it could not answer")
    (proposed,) = propose(conversation(f"user: {SAID}"))
    assert (proposed.covers, proposed.failed, proposed.failure) == ((), ("s1/1",), "it could not answer")
