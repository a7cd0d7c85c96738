"""Good answers that are cut, damaged or pumped."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.llm.protocol import Answer
from extractor.propose.reading import read_facts, whole_facts
from extractor.propose.requests import interpret

SYNTAX = [*"{}[]\",:\\\n'“ é", "//", "/*", "*/", "```", '"facts": [', "<think>", "null", "1e999", "\ud83d"]
texts = st.lists(st.sampled_from([*SYNTAX, "port", "8443"]), max_size=6).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner, max_size=2),
    max_leaves=3,
)
cited = dict.fromkeys(("session", "first_line", "last_line", "source"), st.integers(1, 3) | values)
lists = st.lists(st.fixed_dictionaries({"subject": texts, "object": values}, optional=cited), min_size=1, max_size=4)
# What stands before, between and after the facts.
layouts = st.sampled_from(
    [
        ('{"facts": [', ", ", "]}"),
        ('Here:\n```json\n{"note": "x",\n "Facts" : [\n', ",\n", ",\n]}\n```"),
        ('<think>\n{"facts": [{"subject": "draft"}]}\n</think>[', ",", "]"),
        ("", "\n", "\n"),
        ("[", "]\nMore:\n[", "]"),
    ]
)


def written(facts, layout):
    """The text, and where each fact ends in it."""
    text, ends = layout[0], []
    for fact in facts:
        text += (layout[1] if ends else "") + json.dumps(fact, ensure_ascii=False)
        ends.append(len(text))
    return text + layout[2], ends


@given(lists, layouts)
def test_facts_read_back_and_a_cut_at_any_place_keeps_exactly_the_whole_ones(facts, layout):
    text, ends = written(facts, layout)
    assert read_facts(text) == facts
    for length in range(len(text) + 1):
        assert whole_facts(text[:length]) == facts[: sum(end <= length for end in ends)]


@settings(max_examples=300)
@given(lists, layouts, st.integers(0, 10_000), st.integers(0, 2), st.sampled_from(["", *SYNTAX]))
def test_damage_within_one_fact_is_refused_or_loses_no_other(facts, layout, where, removed, inserted):
    good = {"subject": "a good neighbour"}
    text, ends = written([good, *facts, good], layout)
    position = ends[0] + where % (ends[-2] - ends[0])
    damaged = text[:position] + inserted + text[position + removed :]
    assert whole_facts(damaged)[0] == good
    with suppress(ValueError):
        read = read_facts(damaged)
        assert read[0] == good
        assert read[-1] == good or inserted in ("//", "/*")  # what is commented out is meant to be left out


@given(lists, layouts, st.integers(0, 400), st.sampled_from(["complete", "cut-off", "too-long", "refused", "unusable"]))
def test_an_answer_finishes_every_turn_or_says_why_not(facts, layout, length, stop):
    shown = [["s1", 1, "a", 0, 1], ["s1", 2, "b", 0, 1], ["s2", 1, "c", 0, 1]]
    text = written(facts, layout)[0][:length]
    proposed = interpret(Answer(1, "model", text, stop, ("a", "b", "c"), {"shown": shown}))
    assert bool(proposed.failure) == (proposed.covers != ("a", "b", "c"))
    assert proposed.failure or proposed.facts


@pytest.mark.parametrize("opening", ["", '{"facts": [{"subject": 1'])
@pytest.mark.parametrize("unit", [" ", "\n", ",", '"', "\\", "{ ", "[a", "\n[", ",/*", ", //\n", "<think>", '"facts"'])
def test_pumped_text_is_refused_in_linear_time(opening, unit):
    text = opening + unit * (300_000 // len(unit))
    assert whole_facts(text) == []
    with pytest.raises(ValueError, match=r"^it "):
        read_facts(text)
