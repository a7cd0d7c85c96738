from itertools import count
from types import SimpleNamespace

import pytest

from extractor.llm.protocol import RequestFailed
from extractor.propose.local import recipe
from tests.support.turns import conversation


def facts(proposals):
    return [fact for proposed in proposals for fact in proposed.facts]


def triples(proposals):
    return [(fact["subject"], fact["predicate"], fact["object"]) for fact in facts(proposals)]


def test_code_supplies_the_citation_and_the_quote(propose, model):
    model.wordings["Postfix"] = "Outgoing mail | goes through | Postfix 3.8"
    turns = conversation("user: hello", "assistant: Hi!", "user: btw outgoing mail goes through Postfix 3.8.")
    greeting, news = propose(turns)
    assert (greeting.facts, greeting.covers, greeting.answers) == ([], ("s1/1", "s1/2"), ())
    assert (news.covers, len(news.answers)) == (("s1/3",), 2)
    assert news.facts == [
        {
            "subject": "Outgoing mail",
            "predicate": "goes through",
            "object": "Postfix 3.8",
            "kind": "config",
            "confidence": 0.95,
            "source": "s1:3",
            "quote": "btw outgoing mail goes through Postfix 3.8",
            "unsure": False,
            "rule": False,
        }
    ]


def test_a_simple_sentence_is_cut_in_three_without_asking(propose, model):
    assert triples(propose(conversation("user: Old invoices are stored in Glacier."))) == [
        ("Old invoices", "are stored in", "Glacier")
    ]
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "wording",
    [
        "Replicas | never lag by | 30 seconds",
        "Staging replicas | lag by | 30 seconds",
        "Staging replicas | never lag by | 60 seconds",
        "Staging replicas | never lag by | 30 seconds in the admin app",
        "Staging replicas | never lag by | 30 seconds of replica lag",
        "Staging replicas never lag",
    ],
    ids=["qualifier lost", "denial lost", "value changed", "example leaked", "stutter", "no triple"],
)
def test_a_garbled_wording_gives_way_to_the_sentence_itself(propose, model, wording):
    model.wordings["replicas"] = wording
    assert triples(propose(conversation("user: Staging replicas never lag by 30 seconds."))) == [
        ("The user", "stated", "Staging replicas never lag by 30 seconds")
    ]


def test_a_wording_may_not_take_its_subject_from_a_later_clause(propose, model):
    model.wordings["Fastly"] = "The auditors | picked | Fastly for images, and disagree"
    assert triples(propose(conversation("user: We picked Fastly for images, the auditors disagree."))) == [
        ("We", "picked", "Fastly for images, the auditors disagree")
    ]


def test_a_rule_for_the_agent_is_a_correction_in_the_persons_words(propose, model):
    model.labels["force"] = {"rule": 0.8, "chat": 0.2}
    (fact,) = facts(propose(conversation("user: Never force-push shared branches.")))
    assert (fact["object"], fact["kind"]) == ("Never force-push shared branches", "correction")


def test_a_terse_correction_takes_its_subject_from_what_it_corrects(propose, model):
    model.wordings["make that"] = "The session timeout | is | 45 minutes"
    turns = conversation("assistant: The session timeout is now 20 minutes.", "user: wait, make that 45 minutes")
    proposals = propose(turns)
    assert triples(proposals) == [("The session timeout", "is", "45 minutes")]
    assert facts(proposals)[0]["source"] == "s1:1-2"


@pytest.mark.parametrize(("belief", "outcome"), [(0.8, [(0.87, False)]), (0.4, [(0.55, True)]), (0.1, [])])
def test_the_models_belief_decides_between_writing_review_and_nothing(propose, model, belief, outcome):
    model.labels["queue"] = {"setting": belief, "status": 1 - belief}
    found = facts(propose(conversation("user: The queue limit is 500.")))
    assert [(fact["confidence"], fact["unsure"]) for fact in found] == outcome


def test_a_script_that_the_model_cannot_read_is_not_sent_to_it(propose, model):
    assert triples(propose(conversation("user: 测试环境的端口是7070。"))) == [
        ("The user", "stated", "测试环境的端口是7070")
    ]
    assert model.requests == []


def test_context_is_cited_but_not_read_again(propose):
    *context, reply = conversation(
        "user: The queue limit is 500.", "assistant: I suggest moving the archive to Glacier.", "user: yes, do that"
    )
    (proposed,) = propose([reply], context)
    assert [fact["source"] for fact in proposed.facts] == ["s1:2-3"]
    assert proposed.covers == ("s1/3",)


def test_at_the_deadline_the_rest_stays_unread_and_no_call_is_made_twice(propose, model, monkeypatch):
    turns = conversation(
        "user: The queue limit is 500.", "assistant: Noted.", "user: The wiki is on Render. The CDN is Fastly."
    )
    monkeypatch.setattr(recipe, "time", SimpleNamespace(monotonic=count().__next__))  # a second for each claim
    assert [proposed.covers for proposed in propose(turns, deadline=2)] == [("s1/1", "s1/2")]
    assert len(model.requests) == 2
    assert triples(propose(turns[2:], turns[:2])) == [("The wiki", "is on", "Render"), ("The CDN", "is", "Fastly")]
    assert len(model.requests) == 3


def test_a_failed_call_is_reported_and_leaves_its_turns_unread(propose, model):
    model.failure = RequestFailed("it could not answer")
    (proposed,) = propose(conversation("user: The queue limit is 500."))
    assert (proposed.covers, proposed.failed, proposed.failure) == ((), ("s1/1",), "it could not answer")
