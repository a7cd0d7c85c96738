"""Any fact against any turns gets a verdict, and soon. FUZZ_EXAMPLES=5000 runs a longer campaign."""

import datetime as dt
import json
import os
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.core.records import Candidate, Citation, Evidence, Fact, Rejection, Verified
from extractor.core.settings import Settings
from extractor.verify.gates.schema import MAX_OBJECT
from extractor.verify.reconcile.account import Account
from extractor.verify.reconcile.contrast import Contrast, Verdict
from extractor.verify.reconcile.repeats import repeats
from extractor.verify.reconcile.replacements import replaces
from extractor.verify.text.clauses import read_clauses
from extractor.verify.text.language import language, lexicons
from extractor.verify.text.tokens import normalize, tokenize
from extractor.verify.text.values import read_values
from extractor.verify.verifier import Verifier
from tests.support.turns import conversation
from tests.verify import written_cases

LEXICAL = Settings(small_models=False)
DAY = dt.date(2026, 4, 14)
WRITTEN = written_cases.read("developers", "life")

campaign = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "60")))

PIECES = [
    *("no", "not", "never", "from", "to", "than", "by", "was", "until", "except", "instead of", "because", "and", "on"),
    *(
        "3",
        "1,5",
        "v2",
        "0",
        "9" * 30,
        "1.000,5",
        "10 000",
        "k",
        "million",
        "half",
        "%",
        "$",
        "GB",
        "days ago",
        "²",
        "٣",
    ),
    *(
        "may",
        "31st",
        "2026-02-30",
        "0000-01-01",
        "9999-12-31",
        "25:61",
        "13月",
        "next year",
        "yesterday",
        "in 999 years",
    ),
    *(
        "(",
        ")",
        ",",
        ".",
        "?",
        ":",
        '"',
        "```",
        "\n",
        "-",
        "_",
        "a_b",
        "不",
        "十",
        "万",
        "İ",
        "ß",
        "ﷺ",
        "\u0301",
        "\ud800",
    ),
]
pieces = st.sampled_from(PIECES) | st.text(max_size=3)
texts = st.builds(str.join, st.sampled_from([" ", " ", ""]), st.lists(pieces, max_size=10))
values = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | texts, st.lists, max_leaves=3)


@st.composite
def mutated(draw, text):
    start = draw(st.integers(0, len(text)))
    return draw(st.sampled_from([text, text[:start] + draw(texts) + text[start + draw(st.integers(0, 5)) :]]))


@st.composite
def near_cases(draw):
    """A labelled fact and the lines of its session, both a little damaged."""
    _, fact = draw(st.sampled_from(WRITTEN.facts))
    cited = Citation.parse(fact["source"])
    turns = [turn for turn in WRITTEN.turns if turn.session == cited.session and cited.covers(turn.line)]
    lines = [f"{turn.role}: {draw(mutated(turn.text))}" for turn in turns]
    parts = {key: draw(mutated(fact[key])) for key in ("subject", "predicate", "object")}
    return {**fact, **parts, "source": f"s1:1-{len(lines)}"}, lines


@campaign
@given(near_cases())
def test_a_damaged_fact_is_rejected_with_a_reason_or_kept_no_surer_than_it_came(case):
    fact, lines = case
    result = Verifier(conversation(*lines), LEXICAL).check(fact)
    if isinstance(result, Rejection):
        assert result.reason.encode()
    else:
        assert result.candidate.confidence <= fact["confidence"]
        assert "\n" not in result.candidate.object
        assert result.evidence


@campaign
@given(st.dictionaries(st.sampled_from([*Candidate.__dataclass_fields__]), values | mutated("s1:1-2"), max_size=2))
def test_any_value_in_any_field_gets_a_verdict_that_can_be_stored(changes):
    fact = {"subject": "wiki", "predicate": "runs on", "object": "port 8090", "confidence": 0.9, "source": "s1:1"}
    verifier = Verifier(conversation("user: The wiki runs on port 8090."), LEXICAL)
    for raw in (fact | changes, changes, json.dumps(changes)):
        result = verifier.check(raw)
        assert isinstance(result, Verified) or 0 < len(result.reason.encode()) < 5 * MAX_OBJECT


@campaign
@given(texts, st.sampled_from(sorted(lexicons())))
def test_values_lie_in_order_within_their_text_and_clauses_keep_their_terms(text, code):
    line, spoken = normalize(text), language(code)
    found = read_values(line, tokenize(line), spoken, DAY)
    assert all(0 <= value.start < value.end <= len(line) for value in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
    for clause in read_clauses(line, spoken, DAY):
        assert all(clause.start <= term.start < len(line) for term in clause.terms)


def account(fact, said):
    triple = (fact["subject"], fact["predicate"], fact["object"])
    evidence = Evidence("s1/1", "s1:1", "user", dt.datetime(2026, 4, 14, tzinfo=dt.UTC), said)
    return Account(Fact("id", *triple, DAY, DAY, 0.9, "s1:1"), [evidence], dt.UTC)


@campaign
@given(near_cases(), st.sampled_from(["subject", "predicate", "object"]), texts)
def test_a_fact_can_be_held_against_a_changed_copy_and_never_replaces_itself(case, key, text):
    fact, lines = case
    old, new = account(fact, lines[0]), account(fact | {key: text}, text)
    for contrast in (Contrast.of(old, new), Contrast.of(new, old)):
        assert replaces(contrast, hinted=True) in Verdict
        assert repeats(contrast, hinted=True, similarity=lambda: 1.0) in (True, False)
    assert replaces(Contrast.of(old, old), hinted=True) == Verdict.NO


@pytest.mark.parametrize(
    "filler",
    ["\u0301\u0316" * 200_000, "port 8443 " * 6000 + "port 80 " * 6000, "staging, " + "actually staging 80, " * 8000],
    ids=["combining marks", "one long list of values", "endless corrections"],
)
def test_a_huge_turn_gets_a_verdict(filler):
    verifier = Verifier(conversation(f"user: The wiki runs on port 8090.\n{filler}"), LEXICAL)
    fact = {"subject": "wiki", "predicate": "runs on", "object": "port 8090", "confidence": 0.9, "source": "s1:1"}
    assert "port 8090" in verifier.check(fact).evidence[0].quote


def test_a_users_line_of_any_length_can_be_held_against_a_fact():
    fact = {"subject": "wiki", "predicate": "runs on", "object": "port 8090"}
    endless = account(fact | {"object": "port 8443 " * 50_000}, "")
    assert not repeats(Contrast.of(endless, account(fact, "")), hinted=True, similarity=lambda: 1.0)
