"""Any fact against any turns gets a verdict, and soon. FUZZ_EXAMPLES=5000 runs a longer campaign."""

import datetime as dt
import json
import os
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.core.language import language, lexicons, tokenize
from extractor.core.records import Candidate, Citation, Rejection
from extractor.core.words import normalize
from extractor.verify.draft import MAX_OBJECT, Draft
from extractor.verify.exact import ExactChecks
from extractor.verify.values import differ_only_in_a_value, read_values
from tests.support.turns import conversation
from tests.verify import written_cases
from tests.verify.support import judged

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
    result = judged(lines, " | ".join(fact[key].replace("|", "") for key in ("subject", "predicate", "object")))
    if isinstance(result, Rejection):
        assert result.reason.encode()
    else:
        assert result.fact.confidence <= fact["confidence"]
        assert "\n" not in result.fact.object
        assert result.evidence
        assert not differ_only_in_a_value(result.fact, result.fact)


@campaign
@given(st.dictionaries(st.sampled_from([*Draft.model_fields]), values | mutated("s1:1-2"), max_size=2))
def test_any_value_in_any_field_gets_a_verdict_that_can_be_stored(changes):
    fact = {"subject": "wiki", "predicate": "runs on", "object": "port 8090", "confidence": 0.9, "source": "s1:1"}
    checks = ExactChecks(conversation("user: The wiki runs on port 8090."))
    for raw in (fact | changes, changes, json.dumps(changes)):
        result = checks.check(raw)
        assert isinstance(result, Candidate) or 0 < len(result.reason.encode()) < 5 * MAX_OBJECT


@campaign
@given(texts, st.sampled_from(sorted(lexicons())))
def test_values_lie_in_order_within_their_text(text, code):
    line, spoken = normalize(text), language(code)
    found = read_values(line, tokenize(line), spoken, DAY)
    assert all(0 <= value.start < value.end <= len(line) for value in found)
    assert all(one.end <= other.start for one, other in pairwise(found))


@pytest.mark.parametrize(
    "filler",
    ["\u0301\u0316" * 200_000, "port 8443 " * 6000 + "port 80 " * 6000, "staging, " + "actually staging 80, " * 8000],
    ids=["combining marks", "one long list of values", "endless corrections"],
)
def test_a_huge_turn_gets_a_verdict(filler):
    result = judged([f"user: The wiki runs on port 8090.\n{filler}"], "wiki | runs on | port 8090")
    assert "port 8090" in result.evidence[0].quote
