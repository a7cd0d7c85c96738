"""`extractor eval`. The scripted server checks the counting and the bill, not any model's quality."""

import json
import re
from functools import partial

import pytest

from extractor.reports.evaluation import labelled
from tests.support.cli import run
from tests.support.judge import judging, verdicts
from tests.support.scripted_server import ScriptedServer


def label(name, triple, turns, *match, **more):
    fields = dict(zip(("subject", "predicate", "object"), triple.split(" | "), strict=True))
    return {"id": name, **fields, "turns": turns, "match": [[word] for word in match], **more}


def fact(triple, source, confidence=0.95):
    fields = dict(zip(("subject", "predicate", "object"), triple.split(" | "), strict=True))
    return {**fields, "date": "2026-04-14", "confidence": confidence, "source": source}


SESSION = {
    "id": "s1",
    "day": "2026-04-14",
    "turns": [
        {"role": "user", "text": "The staging API listens on port 8443."},
        {"role": "tool", "text": "staging.yaml: port 8443"},
        {"role": "assistant", "text": "Noted."},
        {"role": "user", "text": "Invoices are stored in Paperless. The wiki runs on BookStack."},
        {"role": "user", "text": "Our office is in Ghent."},
    ],
    "facts": [
        label("port", "staging API | listens on | port 8443", [0, 2], "staging", "8443"),
        label("invoices", "invoices | are stored in | Paperless", [3, 3], "paperless"),
    ],
    "traps": [
        {"kind": "aside", "turns": [4, 4], "match": [["ghent"]]},
        {"kind": "greeting", "turns": [2, 2], "match": [["noted"]]},
    ],
}
# The transcript has a header, so its lines are one higher than the set's.
ANSWER = {
    "facts": [
        fact("staging API | listens on | port 8443", "s1:2"),
        fact("wiki | runs on | BookStack", "s1:5", 0.75),
        fact("office | is located in | Ghent", "s1:6", 0.85),
    ]
}


@pytest.fixture
def own_set(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text(json.dumps({"sessions": [SESSION]}))
    return path


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer(lambda text: ANSWER) as server:
        server.point(monkeypatch)
        yield server


def test_it_scores_the_pipeline_and_lists_the_misses(server, own_set, workspace):
    result = run("eval", "--set", own_set, "--workspace", workspace.root)

    assert re.sub(r"(Cost|Time): .*", r"\1", result.out).splitlines() == [
        "claude-sonnet-5-6 on mine.json: read 1 of 1 session",
        "Recall: 50.0% (1 of 2)",
        "Precision: 33.3% (1 of 3)",
        "Trap rate: 50.0% (1 of 2)",
        "Citation accuracy: 100.0% (1 of 1)",
        "Confidence: 0.75 - 0.95, standard deviation 0.082",
        "True facts kept: 100.0% (2 of 2)",
        "Wrong facts passed: 50.0% (1 of 2)",  # code stops the changed value; the scripted judge passes all
        "Waiting for review: 0",
        "Cost",
        "Time",
        "Misses:",
        "  unlabelled [s1] wiki runs on BookStack",
        "  trap (aside) [s1] office is located in Ghent",
        "  missed [invoices] invoices are stored in Paperless",
    ]
    assert result.code == 0


def test_the_real_workspace_pays_and_its_memory_is_untouched(server, own_set, workspace, tmp_path):
    spent = run("eval", "--set", own_set, "--workspace", workspace.root, "--format", "json").json["spent_usd"]
    (tmp_path / "none").mkdir()
    run("extract", "--date", "2026-04-14", "--sessions", tmp_path / "none", "--workspace", workspace.root)

    budget = run("budget", "--workspace", workspace.root, "--format", "json").json
    assert spent == budget["spent_usd"] == server.bill / 1e6 > 0
    assert not workspace.learned.exists()


def test_the_cap_stops_it(server, own_set, workspace, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_DAILY_BUDGET_USD", "0")

    result = run("eval", "--set", own_set, "--workspace", workspace.root, "--format", "json")

    assert (result.code, result.json["recall"], server.requests) == (3, None, [])


def test_the_shipped_set_reaches_the_model_without_its_secrets(server, workspace):
    server.script = lambda text: {"facts": []}
    shipped = labelled.load()
    secrets = [trap.match[0][0] for session in shipped.sessions for trap in session.traps if trap.kind == "secret"]

    result = run("eval", "--workspace", workspace.root, "--format", "json").json

    assert (result["sessions_processed"], result["recall"], len(result["misses"])) == (14, 0, 60)
    assert len(secrets) == 3
    assert [secret for secret in secrets if secret in " ".join(server.texts).lower()] == []


def test_limit_takes_the_first_sessions_of_a_shipped_set(server, workspace):
    result = run("eval", "--set", "diagnoses", "--limit", 2, "--workspace", workspace.root, "--format", "json").json

    assert (result["set"], result["sessions_processed"]) == ("diagnoses.json", 2)


def test_gates_only_needs_no_model_and_writes_nothing(workspace):
    result = run("eval", "--gates-only", "--limit", 2, "--workspace", workspace.root, "--format", "json")

    assert (result.code, result.json["reconcile"]["pairs"]["replacements_marked"]["of"]) == (0, 2)
    assert set(result.json["gates"]["true"]) == {"offered", "passed", "share", "target", "met"}
    assert not workspace.root.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "in the top level"),
        ("{", "in the top level, Expecting"),
        (json.dumps({"sessions": []}), "there is no session"),
        (json.dumps({"sessions": [{"id": "a"}]}), "in session 1, the key 'day' is missing"),
        (json.dumps({"sessions": [{**SESSION, "id": ""}]}), "the id '' should be letters"),
        (json.dumps({"sessions": [{**SESSION, "day": "9999-12-31"}]}), "is far from any transcript"),
        (json.dumps({"sessions": [{**SESSION, "day": "04/05/2026"}]}), "could be day first or month first"),
        (json.dumps({"sessions": [{**SESSION, "facts": [label("a", "b | c | d", [0.5, 1])]}]}), "as an integer"),
        (json.dumps({"sessions": [SESSION, SESSION]}), "'s1' is used twice"),
        (json.dumps({"sessions": [{**SESSION, "turns": SESSION["turns"][:2]}]}), "turns 0 to 2 are not among its 2"),
    ],
)
def test_a_bad_set_is_a_wrong_call(own_set, text, cause):
    own_set.write_text(text)

    result = run("eval", "--gates-only", "--set", own_set)

    assert result.code == 2
    assert f"{own_set} is not a labelled set" in result.err
    assert cause in result.err


@pytest.mark.parametrize(("support", "share"), [("whole", 1), ("unsure", 0), ("no", 0)])
def test_it_goes_through_the_judge_at_the_workspaces_expense(server, own_set, workspace, model_judge, support, share):
    server.script = judging(lambda text: ANSWER, partial(verdicts, support=support))

    result = run("eval", "--set", own_set, "--workspace", workspace.root, "--format", "json").json

    assert (result["judge"], result["true_kept"], result["recall"]) == ("claude-sonnet-5-6", share, share / 2)
    assert bool(result["wrong_passed"]) == bool(share)
    assert result["spent_usd"] == server.bill / 1e6
