import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.propose.reading import read_facts, whole_facts

FACTS = [{"subject": "a ] b", "object": '"facts": ['}, {"subject": "c"}]
LIST = json.dumps(FACTS)
WHOLE = json.dumps({"facts": FACTS}, indent=1)


@pytest.mark.parametrize(
    "text",
    [
        WHOLE,
        LIST,
        f"```json\n{WHOLE}\n```",
        f"Here they are:\n```\n{LIST}\n```\nAnything else?",
        f"Sure. {WHOLE} Done.",
        f'<think>Perhaps {{"facts": []}}?</think>\n{WHOLE}',
        WHOLE.replace('"facts"', '"Facts"', 1),
        LIST[:-1] + ",]",
        "\n".join(map(json.dumps, FACTS)),
    ],
)
def test_facts_are_found_however_they_are_wrapped(text):
    assert read_facts(text) == FACTS


@pytest.mark.parametrize(
    "text",
    ["", "Nothing to note.", "[1] says so", '{"facts": 3}', '{"error": "no"}', "null", WHOLE[:-20], "[" * 100_000],
    ids=lambda text: text[:20],
)
def test_anything_else_is_a_failure_and_never_an_empty_list(text):
    with pytest.raises(ValueError, match=r"^it "):
        read_facts(text)


@given(st.integers(0, len(WHOLE)))
def test_a_cut_answer_gives_exactly_the_facts_that_were_closed(length):
    assert whole_facts(WHOLE[:length]) == FACTS[: WHOLE[:length].count("\n  }")]
