"""Near-valid answers to a dream's calls, made by mutating a good one."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extractor.dream import asking
from extractor.llm import prompts
from extractor.llm.protocol import RequestFailed
from tests.dream.support import OTHERS, TWINS, operation

GOOD = [operation("MERGE", [f"{number}a", f"{number}b"], "mailer/sends through/Postmark") for number in range(3)]
TEXT = json.dumps({"operations": GOOD})
PIECES = [*'[]{}",:\\ \n/*', "```", "</think>", '"operations": [', "\\ud800", "1e999", "9" * 5000, "null", "NaN"]
words = st.sampled_from(["", "MERGE", "archive", "8080", "\ud800", "\0", "a | b", "not PostgreSQL"]) | st.text()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=4,
)


def read(text, stop="complete"):
    answer = SimpleNamespace(text=text, stop=stop, model="the model")
    return asking._read_list(answer, "operations", asking._names_facts)


@settings(max_examples=300)
@given(st.integers(0, len(TEXT)), st.integers(0, 8), st.lists(st.sampled_from(PIECES), max_size=4))
def test_damage_is_a_failure_or_spares_the_items_before_it(at, deleted, inserted):
    damage = "".join(inserted)
    intact = [item for item in GOOD if json.dumps(item) in TEXT[:at]] if "</think>" not in damage else []
    try:
        assert read(TEXT[:at] + damage + TEXT[at + deleted :])[: len(intact)] == intact
    except RequestFailed:
        assert not intact


def test_an_answer_cut_off_anywhere_gives_its_whole_items_or_fails():
    for end in range(len(TEXT)):
        if whole := [item for item in GOOD if json.dumps(item) in TEXT[:end]]:
            assert read(TEXT[:end], "cut-off") == whole
        else:
            with pytest.raises(RequestFailed):
                read(TEXT[:end], "cut-off")


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from([*GOOD[0], "id", "verdict", "with"]), values), min_size=10, max_size=10))
def test_no_value_in_an_item_fails_a_step_or_changes_the_file(dreamer, model, changes):
    dreamer.plant(*TWINS, *OTHERS)
    before, ids = dreamer.learned, [dreamer.id(each) for each in OTHERS]
    kinds = ("MERGE", "TEMPORAL_UPDATE", "CROSS_REFERENCE")
    items = [operation(kind, ids, OTHERS[0]) | {key: value} for key, value in changes for kind in kinds]
    model.answers = dict.fromkeys(("consolidate", "synthesize"), json.dumps(items))
    assert dreamer.dream("--force")["errors"] == []
    assert dreamer.learned == before


@pytest.mark.parametrize("unit", ["[", "{", '{"a":', '"', "\\", " ", "```", '"operations" ', "[{}", "/*", "```\n{"])
def test_a_pumped_answer_takes_no_longer_than_its_length(unit):
    for start in ("", '{"operations": ['):
        with pytest.raises(RequestFailed):
            read(start + unit * (500_000 // len(unit)))


@pytest.mark.parametrize(
    ("text", "limit"),
    [(TEXT + " " * prompts.LONGEST_ANSWER, "1,000,000 characters"), (json.dumps(GOOD * 400), "1,000 items")],
    ids=["characters", "items"],
)
def test_an_answer_past_a_limit_is_refused(text, limit):
    with pytest.raises(RequestFailed, match=f"is past the limit of {limit}"):
        read(text)
