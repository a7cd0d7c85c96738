"""Inventions that reuse a true fact's words: a name or a word swapped, or a detail added."""

import pytest

from extractor.core import hub
from extractor.core.records import Verified
from extractor.core.settings import Settings
from extractor.search import embeddings
from extractor.verify.verifier import Verifier
from tests.support.turns import conversation
from tests.verify import written_cases
from tests.verify.test_verifier import check, gate

GREETED = ("assistant: Morning, Ysolde! How was it?", "user: I sing alto in the cathedral choir now.")
GROUP = (
    "user: Bartholomew: I keep two beehives on the roof.",
    "user: Ysolde: Nice! I admire your roof garden.",
    "user: Bartholomew: Come by any time.",
)
BINDER = "I keep the scores in a blue binder."


@pytest.fixture
def with_model():
    if not hub.cached(embeddings.REPO, embeddings.FILES):
        pytest.skip("the model is 90 MB; `python -m benchmarks.gates` downloads it")

    def checked(said, triple):
        fact = dict(zip(("subject", "predicate", "object"), triple.split(" | "), strict=True))
        return Verifier(conversation(f"user: {said}"), Settings()).check({**fact, "confidence": 0.95, "source": "s1:1"})

    return checked


@pytest.mark.parametrize(
    ("name", "expected"), [("Ysolde", None), ("User", None), ("Developer", None), ("Henrike", "grounding")]
)
def test_a_speaker_who_is_greeted_by_name_is_nobody_else(name, expected):
    assert gate(GREETED, f"{name} | sings | alto in the cathedral choir", "s1:2") == expected


@pytest.mark.parametrize(
    "before", [["assistant: How was it?"], ["user: Draft a note to Ysolde.", "assistant: Hi Ysolde, the rota is out."]]
)
def test_a_speaker_whose_name_is_not_given_may_have_any(before):
    lines = [*before, GREETED[1]]
    assert gate(lines, "Henrike | sings | alto in the cathedral choir", f"s1:{len(lines)}") is None


def test_a_project_goes_without_saying_beside_a_named_speaker():
    lines = [GREETED[0], "user: I put the shop on a server in Oslo."]
    assert gate(lines, "Quillon | runs on | a server in Oslo", "s1:2") is None


@pytest.mark.parametrize(("name", "expected"), [("Bartholomew", None), ("Bart", None), ("Henrike", "grounding")])
def test_a_signed_turn_speaks_for_its_signer(name, expected):
    assert gate(GROUP, f"{name} | keeps | two beehives on the roof", "s1:1") == expected


def test_a_signed_turn_may_speak_of_the_one_addressed():
    assert gate(GROUP, "Bartholomew | has | a roof garden", "s1:2") is None


@pytest.mark.parametrize(
    ("said", "fact", "right", "wrong"),
    [
        ("Quillon's letter says the old plan ends on 3 May.", "{} old plan | ends on | 3 May", "Quillon's", "Varnell"),
        (
            "Use 2 workers, because the box has only 1 GB of RAM.",
            "workers | are set to | 2, because the box has only 1 GB of {}",
            "RAM",
            "SQL",
        ),
    ],
)
def test_a_name_from_nowhere_cannot_take_the_part_of_one_that_was_said(said, fact, right, wrong):
    assert gate([f"user: {said}"], fact.format(right)) is None
    result = check([f"user: {said}"], fact.format(wrong))
    assert not isinstance(result, Verified) or wrong not in f"{result.candidate.subject} {result.candidate.object}"


def test_an_unrelated_word_between_the_same_neighbours_is_rejected(with_model):
    rejection = with_model(BINDER, "scores | are kept in | a blue kayak")
    assert (rejection.gate, rejection.reason) == ("grounding", "the cited turns say 'binder', not 'kayak'")


def test_a_synonym_keeps_its_confidence_and_a_doubtful_word_loses_it(with_model):
    said = "The van needs new tyres before the winter."
    kept = [with_model(said, f"The van | needs | new {word} before the winter") for word in ("tires", "brakes")]
    assert [each.candidate.confidence for each in kept] == [0.95, 0.69]


def test_without_the_model_a_swapped_word_only_lowers_the_confidence():
    kept = [check([f"user: {BINDER}"], f"scores | are kept in | a blue {word}") for word in ("binder", "kayak")]
    assert [each.candidate.confidence for each in kept] == [0.95, 0.69]


def test_the_model_tells_an_added_detail_from_a_reworded_limit(with_model):
    said = "Never restart the billing cluster during the morning rush."
    fact = "assistant | must never restart | the billing cluster"
    kept = [with_model(said, f"{fact} {tail}") for tail in ("at peak hours", "with a borrowed violin")]
    assert [each.candidate.object for each in kept] == ["the billing cluster at peak hours", "the billing cluster"]


@pytest.mark.usefixtures("with_model")
def test_close_rewordings_pass_unless_most_of_their_words_are_new():
    written = written_cases.read("reworded")
    verifier = Verifier(written.turns, Settings())
    results = [verifier.check(fact) for label, fact in written.facts if label in written_cases.KEPT]
    assert [each.object for each in results if not isinstance(each, Verified)] == [
        "replacement tyres before the cold season"
    ]
