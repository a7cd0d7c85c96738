from contextlib import closing

import pytest

from extractor.core import database, locks
from extractor.core.workspace import Workspace
from extractor.memory import usage
from extractor.recall import search

FACTS = [
    "[staging API] [listens on] [port 8080] | superseded: 2026-04-10",
    "[office printer] [needs] [A3 paper] | scope: acme/office",
    "[Mara] [is on leave in] [Lisbon] | until: 2026-04-20",
    "[the physician] [prescribed] [antibiotics for the cough]",
    "[builds] [need] [C++20 and node.js] | because: the IT team said so",
    "[数据库备份] [改到] [每天凌晨三点]",
    "[резервная копия] [хранится в] [подвале]",
    "[Rechnungen] [gehen an] [Frau Müller]",
    "[Joris] [bought] [two tickets]",
    "[ทีมงาน] [ประชุม] [วันจันทร์]",
    "## Learned — 2026-04-10",
    "[staging API] [listens on] [port 8443]",
]


@pytest.fixture
def ask(nights, learn):
    learn(*FACTS)

    def objects(*words):
        result = nights.run("recall", *words, "--format", "json")
        assert (result.code, result.json["errors"]) == (0, [])
        return [fact["object"] for fact in result.json["facts"]]

    return objects


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")


@pytest.fixture(params=["false", pytest.param("true", marks=pytest.mark.models)], ids=["words alone", "with the model"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", request.param)


@pytest.fixture
def store(nights):
    with closing(database.connect(Workspace.open(nights.root))) as db:
        yield db


def test_a_workspace_with_only_the_file_answers(nights, ask):
    id = nights.json("recall", "printer")["facts"][0]["id"]
    line = f"{id}  office printer needs A3 paper (2026-04-01, confidence 1.00, in acme/office)\n"
    assert nights.run("recall", "printer").out == line
    assert nights.run("recall", id).out == line


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("Which port is staging's API on?", "port 8443"),
        ('"staging" AND (port*) NEAR/2 -x ^y: {z}', "port 8443"),
        ("c++20", "C++20 and node.js"),
        ("IT", "C++20 and node.js"),
        ("Who went to buy something?", "two tickets"),
        ("antibio", "antibiotics for the cough"),
        ("备份是几点？", "每天凌晨三点"),
        ("где резервные копии?", "подвале"),
        ("Wer bekommt die Rechnung?", "Frau Müller"),
        ("MULLER", "Frau Müller"),
        ("ประชุมวันไหน", "วันจันทร์"),
        ("ｐｒｉｎｔｅｒ\udcff", "A3 paper"),
    ],
)
def test_any_language_and_any_punctuation(ask, either_way, query, best):
    assert ask(query)[0] == best


@pytest.mark.parametrize(
    "query", ["zebra xylophone", "8080", "what is it?", '"*(', "%", "明日の天気", "как дела", "🦄"]
)
def test_a_query_that_matches_nothing_returns_nothing(ask, either_way, query):
    assert ask(query) == []


@pytest.mark.models
def test_only_the_model_finds_a_paraphrase(ask, monkeypatch):
    assert ask("What medicine did my doctor give me?") == []
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    assert ask("What medicine did my doctor give me?") == ["antibiotics for the cough"]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["staging"], ["port 8443"]),
        (["staging", "--all"], ["port 8443", "port 8080"]),
        (["staging", "--all", "--limit", "1"], ["port 8443"]),
        (["staging", "--as-of", "2026-03-31"], []),
        (["staging", "--as-of", "2026-04-09"], ["port 8080"]),
        (["staging", "--as-of", "2026-04-10"], ["port 8443"]),
        (["Mara"], []),
        (["Mara", "--as-of", "2026-04-20"], ["Lisbon"]),
        (["Mara", "--all"], ["Lisbon"]),
        (["needs", "--scope", "office"], ["A3 paper"]),
        (["needs", "--scope", "main"], ["C++20 and node.js"]),
    ],
)
def test_what_is_current_and_what_was_true_then(ask, words, found):
    assert ask(*words) == found


def test_a_month_in_the_question_prefers_that_months_fact(nights, learn):
    learn("[Ada] [visited] [Oslo]", "## Learned — 2026-05-02", "[Ada] [visited] [Porto]")
    assert nights.json("recall", "Where did Ada visit in April?")["facts"][0]["object"] == "Oslo"


def test_an_unknown_scope_names_the_known_ones(nights, ask):
    result = nights.run("recall", "printer", "--scope", "ofice")
    assert (result.code, result.out) == (0, "No fact matches.\n")
    assert "No fact has the scope 'ofice'. The scopes are: acme/office, main." in result.err


@pytest.mark.parametrize("words", [[], [" "], ["x", "--limit", "0"], ["x", "--as-of", "soon"]])
def test_a_wrong_call_says_so(nights, words):
    result = nights.run("recall", *words, "--format", "json")
    assert (result.code, result.json["facts"], len(result.json["errors"])) == (2, [], 1)


def test_the_best_of_many_is_found(nights, learn, either_way):
    learn(*(f"[worker {number}] [listens on] [port {9000 + number}]" for number in range(450)))
    assert nights.json("recall", "Which port does worker 17 use?")["facts"][0]["object"] == "port 9017"


@pytest.mark.models
def test_an_embedding_goes_with_the_text_that_it_was_made_from(ask, model, store):
    ask("printer")
    embedded = "SELECT count(*) FROM fact_vectors"
    assert store.execute(embedded).fetchone()[0] == 11
    store.execute("UPDATE facts SET object = '' WHERE subject = 'Mara'")
    store.execute("DELETE FROM facts WHERE subject = 'builds'")
    assert store.execute(embedded).fetchone()[0] == 9


@pytest.mark.models
def test_the_users_own_words_lead_to_a_fact_until_they_are_scrubbed(nights, port_model, model, store):
    nights.talk("s1", ["user: The Vesta box listens on port 7000. That is our pottery oven, for firing ceramics."])
    nights.run("extract", "--date", "2026-04-14")
    assert "port 7000" in nights.run("recall", "ceramics").out
    store.execute("UPDATE evidence SET quote = 'It listens on port 7000.'")
    assert nights.run("recall", "ceramics").out == "No fact matches.\n"


@pytest.mark.models
def test_a_query_does_not_wait_for_a_large_backlog(nights, ask, model, monkeypatch):
    monkeypatch.setattr(search, "_EMBEDDED_AT_ONCE", 3)
    result = nights.run("recall", "printer")
    assert "A3 paper" in result.out
    assert "11 facts are matched by their words alone until they are indexed" in result.err
    assert nights.run("recall", "--index").out == "Indexed 11 facts.\n"
    assert ask("What medicine did my doctor give me?") == ["antibiotics for the cough"]


def test_it_answers_while_a_run_holds_the_locks_and_the_store(nights, ask, store):
    ask("printer")
    with locks.run_lock(Workspace.open(nights.root)), database.transaction(store):
        result = nights.run("recall", "printer")
    assert (result.code, "A3 paper" in result.out) == (0, True)
    assert (
        result.err
        == "warning: This answer was not counted in the metrics, because another run is writing to the store.\n"
    )
    assert list(usage.counts(store).values()) == [(1, 0)]


def test_as_of_still_answers_once_an_ended_fact_is_archived(nights, ask):
    assert nights.run("review", "archive", "port 8080", "Lisbon", "A3 paper").code == 0
    assert ask("staging", "--as-of", "2026-04-09") == ["port 8080"]
    assert ask("staging", "--as-of", "2026-04-10") == ["port 8443"]
    assert ask("Mara", "--as-of", "2026-04-20") == ["Lisbon"]
    assert ask("Mara", "--as-of", "2026-04-21") == []
    assert ask("printer", "--as-of", "2026-04-20") == []
