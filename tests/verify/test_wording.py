"""The learned judge of a fact's wording, through Verifier.check."""

import pytest

from benchmarks import fit_wording
from extractor.core import hub
from extractor.core.records import Verified
from extractor.core.settings import Settings
from extractor.search import embeddings
from extractor.verify.verifier import Verifier
from tests.support.turns import conversation
from tests.verify import written_cases

WORDED = "it is worded like a passing remark, status or errand, not like a lasting fact"


@pytest.fixture(params=[False, True], ids=["by words", "with the embedding"])
def settings(request):
    if request.param and not hub.cached(embeddings.REPO, embeddings.FILES):
        pytest.skip("the model is 90 MB; `python -m benchmarks.gates` downloads it")
    return Settings(small_models=request.param)


def check(line, triple, settings, **extra):
    fact = dict(zip(("subject", "predicate", "object"), triple.split(" | "), strict=True))
    return Verifier(conversation(line), settings).check({**fact, "confidence": 0.9, "source": "s1:1", **extra})


@pytest.mark.parametrize(
    ("line", "triple"),
    [
        (
            "assistant: I tidied the second paragraph of the letter.",
            "Assistant | tidied | the second paragraph of the letter",
        ),
        ("assistant: The printer queue is currently empty.", "Printer queue | is | currently empty"),
    ],
)
def test_scaffolding_that_no_cue_names_is_rejected(line, triple, settings):
    result = check(line, triple, settings)
    assert (result.gate, result.reason) == ("scaffolding", WORDED)


@pytest.mark.parametrize(
    ("line", "triple"),
    [
        (
            "assistant: The mail merge reads its addresses from members.csv.",
            "Mail merge | reads its addresses from | members.csv",
        ),
        ("user: My aunt teaches geography in Tartu.", "User's aunt | teaches | geography in Tartu"),
        (
            "assistant: Der Serienbrief liest die Adressen aus der Kartei.",
            "Der Serienbrief | liest | die Adressen aus der Kartei",
        ),
    ],
)
def test_lasting_facts_pass(line, triple, settings):
    assert isinstance(check(line, triple, settings), Verified)


def test_a_rule_passes_however_much_it_sounds_like_scaffolding(settings):
    line = "user: From now on, say when the build is nearly finished."
    assert check(line, "Assistant | is to say | when the build is nearly finished", settings).rule


def test_nothing_that_it_learned_from_is_in_a_set_that_measures_it():
    learned = {text.casefold() for name in ("scaffolding", "lasting") for text in fit_wording.read(name)}
    facts = written_cases.read("work", "life", "later", "trades").facts
    assert (
        learned & {f"{each['subject']} {each['predicate']} {each['object']}".casefold() for _, each in facts} == set()
    )
