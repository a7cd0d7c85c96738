import json

import pytest

from extractor.propose.reading import MAX_CHARS, read_facts, whole_facts

FACTS = [{"subject": "a ] b", "object": '"facts": ['}, {"subject": "c"}]
LIST = json.dumps(FACTS)
FIRST, SECOND = map(json.dumps, FACTS)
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
        f"{FIRST}\n{SECOND}",
        f"[8] is the line, see [this](that): {LIST} Done.",
        f"~~~JSON\r\n{LIST}\r\n~~~\r\n",
        f"```sh\nextractor collect\n```\n```\n[{FIRST}]\n```\nAnd:\n```\n[{SECOND}]\n```",
        f"```json\n[{FIRST}]\n```\nI forgot one: {SECOND}",
        f'An empty day is {{"facts": []}}, but today has {LIST}',
        f'[{{"facts": [{FIRST}]}}, {{"subject": "a day", "facts": {SECOND}}}]',
        f"// today's\n[ // two\n{FIRST}, /* ] */\u00a0{SECOND[:-1]},}}, // the last\n]",
        f'Perhaps {{"subject": "d"\n</think>\n{WHOLE}',
        f'Say [{{"subject": "d"}}]. No.</think>{WHOLE}',
        f'Say {{"subject": "half a str</think> {WHOLE}',
        f'<thinking>I close with </thinking> after [{{"subject": "d"}}]</thinking>{LIST}',
        f'[THINK]{{"subject": "d"}}[/THINK]{LIST}',
        f'<|channel|>analysis<|message|>{{"subject": "d"}}<|end|><|channel|>final<|message|>{LIST}',
    ],
)
def test_facts_are_found_however_they_are_wrapped(text):
    assert read_facts(text) == FACTS


def test_a_bad_fact_is_left_for_the_gates_to_reject_alone():
    text = f'[null, {{"object": {"1" * 5000}}}, {SECOND}]\n{{"predicate": "has no subject"}}'
    assert read_facts(text) == [None, {"object": "1" * 5000}, FACTS[1], {"predicate": "has no subject"}]


def test_a_fact_may_speak_of_the_mark_that_ends_thinking():
    facts = [{"subject": "the parser", "object": 'strips "</think>" from replies'}, *FACTS]
    assert read_facts(json.dumps(facts)) == read_facts(f"Hm.</think>{json.dumps(facts, indent=1)}") == facts
    assert whole_facts(json.dumps(facts)[:-5]) == facts[:2]


REFUSED = {
    " \n": "is empty",
    "Nothing to note.": "holds no JSON list",
    "[1] says so": "holds no JSON list",
    "null": "holds no JSON list",
    '<think>Perhaps {"facts": []}, or': "holds no JSON list",
    '{"facts": 3}': "holds no list of facts",
    f'{LIST}\n{{"error": "no"}}': r"holds no list of facts \(line 2, column 1\)",
    '{"facts": [], "error": "too long"}': "holds an error",
    WHOLE[:-20]: "is cut off",
    f'{{"facts": [{FIRST}]}}\n{SECOND[:-3]}': r"is cut off.* \(line 2, column 13\)",
    f"Here:\n[{FIRST}\n {SECOND}]": r"is not JSON \(Expecting ',' delimiter: line 3, column 2\)",
    "[{“subject”: “c”}]": "has the quote “",
    "[{'subject': 'c'}]": "has the quote '",
    f"{LIST}\n{{subject: 'd'}}": r"has a fact that is not JSON \(line 2",
    f'{{"facts": [{FIRST}], "Facts": [{SECOND}]}}': 'has "facts" twice',
    '[{"subject": "a", "subject": "b"}]': 'has "subject" twice',
    "[" + "{}," * 1_000_000 + "]": "has more than the limit of 50,000 items",
    "[\n" + "1," * 50_001 + "]": "has more than the limit of 50,000 items",
    f"{SECOND}\n" * 50_001: "has more than the limit of 50,000 items",
    "[" * 100_000: "is nested more than 32 deep",
    " " * MAX_CHARS + LIST: "is longer than the limit of 10,000,000",
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_anything_else_is_a_failure_that_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=f"^it {cause}"):
        read_facts(text)
