"""The published miss rates must not slip, and the small model must earn its download."""

import pytest

from benchmarks.gates import measure
from extractor.core import hub
from extractor.core.records import Verified
from extractor.core.settings import Settings
from extractor.reports.evaluation.reconciling import measure_pairs
from extractor.verify.gates.grounding import multilingual
from extractor.verify.verifier import Verifier
from tests.support.turns import conversation
from tests.verify import written_cases

LEXICAL = Settings(small_models=False)


@pytest.mark.parametrize("name", ["shipped", "work+life+later"])
def test_words_alone_meet_the_targets(name):
    rates = measure(name, LEXICAL).rates
    assert len(rates) == 6
    assert [rate.render() for rate in rates if not rate.met] == []


def test_harder_reversals_are_mostly_caught_at_little_cost_in_true_facts():
    rates = {rate.kind: rate for rate in measure("developers+teams+shops", LEXICAL).rates}
    assert (rates["true"].met, rates["reversed"].met) == (True, True)


def test_terse_conversations_have_only_the_known_misses():
    assert [(miss.case.kind, miss.case.fact["subject"]) for miss in measure("trades", LEXICAL).misses] == [
        ("true", "Physics tick rate"),
        ("reversed", "Game demo"),
        ("invented", "Finance"),
        ("miscited", "User"),
    ]


def test_reworded_pairs_are_reconciled_and_look_alikes_stay():
    tally = measure_pairs(written_cases.read_pairs("trades"), LEXICAL)
    assert tally.shares["replacements_marked"].count >= 8
    assert tally.shares["repeats_folded"].count >= 9
    assert (tally.shares["wrongly_marked"].count, tally.shares["wrongly_folded"].count) == (0, 0)


@pytest.mark.parametrize("names", [("work", "life", "later"), ("trades",)])
def test_rules_are_told_from_plain_facts(names):
    written = written_cases.read(*names)
    verifier = Verifier(written.turns, LEXICAL)
    results = [(label, verifier.check(fact)) for label, fact in written.facts if label in written_cases.KEPT]
    assert [r.candidate.object for label, r in results if isinstance(r, Verified) and r.rule != (label == "rule")] == []


def test_the_small_model_grounds_a_translation_that_shares_no_value():
    if not hub.cached(multilingual.REPO, multilingual.FILES):
        pytest.skip("the model is 480 MB; `python -m benchmarks.gates` downloads it")
    turns = conversation("user: Mein Bruder ist letzten Winter mit der Familie aufs Land gezogen.")
    fact = {
        "subject": "user's brother",
        "predicate": "moved to",
        "object": "the countryside",
        "confidence": 0.9,
        "source": "s1:1",
    }
    verifier = Verifier(turns, Settings())
    assert isinstance(verifier.check(fact), Verified)
    assert verifier.check(fact | {"predicate": "repairs", "object": "old clocks"}).gate == "grounding"
    assert Verifier(turns, LEXICAL).check(fact).gate == "grounding"
