"""A fact's fields, as people and models write them: the clean fact's result, or a reason that names the cause."""

import pytest

from extractor.verify.exact import ExactChecks
from tests.support.turns import conversation

SESSION = "5d5bb07a-e5bb"
CLEAN = {
    "subject": "staging API",
    "predicate": "has port",
    "object": "8443",
    "kind": "config",
    "date": "2026-04-14",
    "confidence": 0.9,
    "source": f"{SESSION}:1-2",
}
NOT_A_CONFIDENCE = 'but must be a number from 0 to 1, like 0.9 or "90%"'
NOT_A_SOURCE = "is not of the form SESSION:LINE or SESSION:FIRST-LAST"


def check(raw):
    turns = conversation("user: Set the staging API port to 8443.", "assistant: Done.", session=SESSION)
    return ExactChecks(turns).check(raw)


def test_the_clean_fact_is_kept_as_written():
    kept = check(CLEAN).fact
    assert (kept.subject, kept.predicate, kept.object, kept.kind) == ("staging API", "has port", "8443", "config")
    assert (kept.date.isoformat(), kept.confidence, str(kept.source)) == ("2026-04-14", 0.9, "5d5bb07a-e5bb:1-2")


@pytest.mark.parametrize("respell", [str.upper, str.title, " {} ".format])
def test_keys_may_be_in_any_case(respell):
    assert check({respell(key): value for key, value in CLEAN.items()}) == check(CLEAN)


SPELLINGS = {
    "subject": [" staging  API ", "staging\u00a0API", "\ufeffstaging\r\nAPI"],
    "object": [8443, [8443], ["8443"]],
    "kind": ["Config", "CONFIG", " configuration"],
    "because": [None, "", "N/A", "null", []],
    "confidence": ["0.9", "0,9", " .90 ", "90%", "90 %", "90,0\u00a0%"],
    "date": [
        *("2026/4/14", "14.04.2026", "14/04/2026", "4/14/2026", "20260414", 20260414, "2026-04-14T09:01:00Z"),
        *("14 April 2026", "Tue, Apr 14th, 2026", "14-Apr-2026", "Today", None),
    ],
    "source": [
        *("[5d5bb07a-e5bb:1-2]", "`5d5bb07a-e5bb:1-2`", " 5d5bb07a-e5bb : 1 - 2 ", "5D5BB07A:1-2", "5d5bb07a…:1-2"),
        *("5d5bb07a:1–2", "5d5bb07a:1−2", "5d5bb07a:1..2", "5d5bb07a:1 to 2", "5d5bb07a:1 and 2", "5d5bb07a:2, 1,"),
        *("5d5bb07a:L1-L2", "5d5bb07a#L1-L2", "5d5bb07a：1-2", "session 5d5bb07a lines 1-2", "5d5bb07a:1-2."),
        *("5d5bb07a:[1-2]", "5d5bb07a:[1]-[2]", "5d5bb07a:[1, 2]", "[5d5bb07a:1] [5d5bb07a:2]", "5d5bb07a:1; 2"),
        *(["5d5bb07a:1", "5d5bb07a:2"], ["5d5bb07a:1", 2], ["[5d5bb07a:1-2]"], ["5d5bb07a:1", "5d5bb07a-e5bb:2"]),
    ],
}


@pytest.mark.parametrize(("key", "value"), [(key, value) for key, values in SPELLINGS.items() for value in values])
def test_another_spelling_gives_the_clean_result(key, value):
    assert check(CLEAN | {key: value}) == check(CLEAN)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"confidence": 90}, f"`confidence` is '90', {NOT_A_CONFIDENCE}"),
        ({"confidence": "high"}, f"`confidence` is 'high', {NOT_A_CONFIDENCE}"),
        ({"confidence": True}, f"`confidence` is 'True', {NOT_A_CONFIDENCE}"),
        ({"confidence": None, "subject": ""}, "`subject` is missing; `confidence` is missing"),
        ({"object": {"port": 8443}}, "`object` must be text or a number"),
        ({"object": "port " * 200}, "`object` is longer than 600 characters; shorten it"),
        ({"quote": "port " * 3000}, "`quote` is longer than 10000 characters; shorten it"),
        (
            {"date": "04/05/2026"},
            "`date` is '04/05/2026', which cannot be read as a date (it could be day first or month first); "
            "write it as YYYY-MM-DD",
        ),
        (
            {"until": "April 14"},
            "`until` is 'April 14', which cannot be read as a date (it needs a day, a month and a four-digit year); "
            "write it as YYYY-MM-DD",
        ),
    ],
)
def test_a_field_that_cannot_be_read_is_named(changes, reason):
    rejection = check(CLEAN | changes)
    assert (rejection.gate, rejection.reason) == ("schema", reason)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (None, "it has no `source`; give SESSION:LINE or SESSION:FIRST-LAST"),
        (2, f"its `source`, '2', {NOT_A_SOURCE}"),
        ("[]", f"its `source`, '[]', {NOT_A_SOURCE}"),
        (SESSION, f"its `source`, '{SESSION}', {NOT_A_SOURCE}"),
        ("5d5bb07a:2-1", f"its `source`, '5d5bb07a:2-1', {NOT_A_SOURCE}"),
        ("x" * 4000 + ":1", f"there is no session '{'x' * 60}…' among the days that were read"),
        ("5d5bb07a:" + "1," * 3000, "its `source` is longer than 5000 characters; cite only the lines that support it"),
    ],
    ids=range(7),
)
def test_a_source_that_cannot_be_read_is_named(source, reason):
    rejection = check(CLEAN | {"source": source})
    assert (rejection.gate, rejection.reason) == ("citation", reason)


def test_a_secret_in_a_wrong_field_is_not_repeated_even_in_part():
    assert "ghp_a1" not in repr(check(CLEAN | {"date": f"{'soon ' * 9}ghp_{'a1B2c3D4e5F6' * 3}"}))


@pytest.mark.parametrize(("said", "value"), [("0", 0), ("0.5", 0.5), ("false", False), ("None", "None")])
def test_an_object_that_looks_empty_is_a_value(said, value):
    checks = ExactChecks(conversation(f"user: Set worker_jitter to {said}."))
    fact = {"subject": "worker_jitter", "predicate": "is set to", "object": value, "confidence": 1, "source": "s1:1"}
    assert checks.check(fact).fact.object == said
