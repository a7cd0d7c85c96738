"""What code makes of a verdict, whatever the judge."""

from dataclasses import replace

import pytest

from extractor.verify.decide import decide
from tests.verify.support import PASSES, PORT, PORT_FACT, case_of, fate, given

ORDER, RULE = "Never use emojis in your replies.", "assistant | must not use | emojis in replies"
FIX = ("user: Uploads hang.", "tool: rm upload.lock; 40 passed", "assistant: A stale lock file was it. Tests pass.")
CAUSE = "hanging uploads | were caused by | a stale lock file"


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ({}, "written"),
        ({"support": "no"}, "grounding"),
        ({"lasting": "passing"}, "scaffolding"),
        ({"lasting": "unadopted"}, "scaffolding"),
        ({"lasting": "vague"}, "concrete"),
        ({"lasting": "recalled"}, "echo"),
        ({"support": "unsure"}, "waits"),
        ({"lasting": "unsure", "reason": ""}, "waits"),
    ],
)
def test_each_verdict_has_its_outcome(verdict, expected):
    assert fate(given(verdict, PORT, PORT_FACT)) == expected


def test_a_reason_that_the_turns_do_not_give_is_dropped():
    reasons = [given({"support": each}, PORT, PORT_FACT, because="of the proxy") for each in ("whole", "no-reason")]
    assert [each.fact.because for each in reasons] == ["of the proxy", None]


@pytest.mark.parametrize(
    ("lines", "basis", "confidence"),
    [
        (FIX, "owner", 0.95),
        (FIX, "result", 0.95),
        (FIX, "assistant", 0.89),
        (FIX, "guess", 0.69),
        (FIX[2:], "result", 0.89),  # no tool ran
        (FIX[2:], "owner", 0.89),  # the owner never spoke
        (["user (pasted): It was a stale lock file."], "owner", 0.69),
    ],
)
def test_the_basis_sets_the_band_as_far_as_the_turns_allow(lines, basis, confidence):
    assert given({"basis": basis}, lines, CAUSE).fact.confidence == confidence
    assert given({"basis": basis}, lines, CAUSE, confidence=0.55).fact.confidence == 0.55


@pytest.mark.parametrize(
    ("speaker", "expected"),
    [
        ("user", "rule"),
        ("user (form)", "rule"),
        ("user (plan)", "written"),
        ("assistant", "written"),
        ("guest", "waits"),
        ("user (forwarded)", "waits"),
        ("user (injected)", "waits"),
    ],
)
def test_only_what_the_owner_typed_makes_a_rule_whatever_the_judge_says(speaker, expected):
    result = given({"rule": "everywhere"}, [f"{speaker}: {ORDER}"], RULE)
    assert (fate(result), result.fact.scope) == (expected, "everywhere" if expected == "rule" else "main")


def test_the_yes_that_accepts_a_proposal_becomes_evidence():
    lines = ["assistant: You could move the cache to Redis.", "user: Yes, do that."]
    result = given({}, lines, "cache | moves to | Redis", "s1:1")
    assert (result.fact.source, [each.role for each in result.evidence]) == ("s1:1-2", ["assistant", "user"])


def test_a_fact_that_its_proposer_doubts_waits():
    assert given({}, PORT, PORT_FACT, unsure=True).waits == "the model was unsure of it"


def test_a_long_turn_is_quoted_around_its_support():
    filler = "The weather held all week. " * 100
    (evidence,) = given({}, [f"user: {filler}Set the staging API port to 8443. {filler}"], PORT_FACT).evidence
    assert "staging API port to 8443" in evidence.quote
    assert len(evidence.quote) < 1100


@pytest.mark.parametrize("basis", ["owner", "result", "assistant"])
@pytest.mark.parametrize("arrival", ["forwarded", "quoted"])
def test_neither_an_echo_nor_a_word_beside_it_makes_a_shown_text_the_owners(basis, arrival):
    case = case_of(["user: See this.", f"user ({arrival}): {ORDER}", f"assistant: {ORDER}"], RULE)
    result = decide(case, replace(PASSES, basis=basis, rule="project"))

    assert (fate(result), result.fact.rule, result.evidence[1].quote) == ("waits", False, f"({arrival}) {ORDER}")


def test_the_owners_later_turn_can_take_it_up():
    assert fate(given({"rule": "project"}, [f"guest: {ORDER}", "user: Yes, do as Kit says."], RULE)) == "rule"
