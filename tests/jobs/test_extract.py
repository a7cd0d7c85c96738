import json
import sqlite3
import time
from contextlib import closing

import pytest

import extractor
from extractor.jobs.checking import Checking
from tests.support.nights import DAY, fact, told
from tests.support.scripted_server import Fault
from tests.support.transcripts import write_openclaw

KEYS = {
    *("run", "dates", "outcome", "model", "sessions_processed", "facts", "rejected"),
    *("spent_usd", "budget_remaining_usd", "errors", "not_activity_reason"),
}


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_day_becomes_cited_lines_and_a_report(nights, port_model):
    nights.talk("s1", told("staging API", 8443))
    result = nights.run("extract", "--date", DAY)
    assert result.code == 0
    assert result.out.splitlines()[:6] == [
        "Dreaming extraction complete for 2026-04-14:",
        "Sessions processed: 1",
        "Facts extracted: 1",
        "Confidence range: 0.95 - 0.95",
        "Budget remaining: $2.00 / $2.00",
        "Model: claude-sonnet-5-6 (ANTHROPIC_API_KEY is set)",
    ]
    assert nights.learned.endswith(
        "## Learned — 2026-04-14\n[staging API] [listens on] [port 8443] | confidence: 0.95 | source: [s1:2]\n"
    )


def test_a_second_run_makes_no_call_and_changes_no_byte(nights, port_model):
    nights.talk("s1", told("staging API", 8443))
    nights.run("extract", "--date", DAY)
    before = files_of(nights.root / "memory")
    again = nights.json("extract", "--date", DAY)
    assert (again["outcome"], again["spent_usd"], len(port_model.requests)) == ("nothing-new", 0, 1)
    assert again["not_activity_reason"]
    assert files_of(nights.root / "memory") == before


def test_a_session_that_grew_pays_for_its_new_turns_and_a_little_context(nights, port_model):
    lines = [line for n, name in enumerate(["mail relay", "wiki", "print queue"]) for line in told(name, 7000 + n)]
    nights.talk("s1", lines)
    nights.run("extract", "--date", DAY)
    nights.talk("s1", lines + told("metrics exporter", 9100))
    assert [each["object"] for each in nights.json("extract", "--date", DAY)["facts"]] == ["port 9100"]
    assert "new from line 8" in port_model.texts[1]
    assert "[2] user" not in port_model.texts[1]


def test_of_forty_heartbeats_and_one_exchange_only_the_exchange_is_sent(nights, port_model):
    heartbeat = ["user: Read HEARTBEAT.md if it exists (workspace context).", "assistant: HEARTBEAT_OK"]
    cron = ["user: [cron:1f2e Disk report] Summarize disk usage.", "assistant: The disk is 41% full."]
    nights.talk("s1", (heartbeat + cron) * 10 + told("wiki", 7001) + (cron + heartbeat) * 10)
    nights.run("extract", "--date", DAY)
    assert port_model.texts == [
        "Transcript date: 2026-04-14, Tuesday\n\n# session s1 (openclaw, main) no. 1\n"
        "[42] user: The wiki listens on port 7001.\n[43] assistant: Noted."
    ]


def test_no_secret_reaches_a_request_or_a_file(nights, port_model):
    secret = "Zk3" + "q9Lw2Xv7Tb5N" * 2
    nights.talk(
        "s1", [f"user: I ran export PAY_TOKEN={secret} for https://pay:{secret}@pay.example.com", *told("wiki", 7001)]
    )
    result = nights.run("extract", "--date", DAY)
    assert nights.ports == [7001]
    assert secret not in port_model.texts[0] + result.out + result.err
    holders = [path.name for path, data in files_of(nights.root).items() if secret.encode() in data]
    assert holders == ["s1.jsonl"]


def test_the_compact_answer_cites_by_number(nights, port_model):
    nights.talk("first", told("mail relay", 2525))
    nights.talk("second", told("wiki", 7001))
    blanks = dict.fromkeys(["because", "date", "until", "repeats", "replaces"], "")
    stated = {"subject": "wiki", "predicate": "listens on", "object": "port 7001", "confidence": 0.9, **blanks}
    port_model.script = lambda text: {"facts": [{"session": 2, "first_line": 2, "last_line": 3, **stated}]}
    (written,) = nights.json("extract", "--date", DAY)["facts"]
    assert (written["source"], written["date"]) == ("second:2-3", DAY)
    assert "# session second (openclaw, main) no. 2" in port_model.texts[0]


def test_an_answer_that_a_crash_left_is_applied_and_not_bought_again(nights, port_model, monkeypatch):
    transcript = nights.talk("s1", told("wiki", 7001))
    with monkeypatch.context() as crash:
        crash.setattr(Checking, "take", lambda *args, **options: (_ for _ in ()).throw(KeyboardInterrupt))
        assert nights.run("extract", "--date", DAY).code == 130
    transcript.unlink()
    assert nights.run("extract", "--date", DAY).code == 0
    assert (nights.ports, len(port_model.requests)) == ([7001], 1)


def test_a_dry_run_shows_the_request_and_writes_nothing(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    before = files_of(nights.root)
    result = nights.run("extract", "--date", DAY, "--dry-run")
    assert "[2] user: The wiki listens on port 7001." in result.out
    assert "Estimated cost: $0.00" in result.out
    assert (files_of(nights.root), port_model.requests) == (before, [])


def test_undo_then_redo_brings_the_facts_back(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    nights.run("extract", "--date", DAY)
    first = nights.learned
    nights.run("undo")
    nights.run("extract", "--date", DAY)
    assert nights.learned == ""
    nights.run("extract", "--date", DAY, "--redo")
    assert nights.learned == first


def test_an_empty_day_says_so(nights, port_model):
    result = nights.run("extract", "--date", DAY)
    assert (result.code, result.out) == (0, "No real sessions found\n")
    assert nights.json("status")["last_run"]["not_activity_reason"] == "No real sessions found"


def test_running_out_of_credit_ends_the_run_and_blames_no_turn(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    port_model.script = lambda text: Fault(402, "no credit", "billing_error")
    assert [nights.run("extract", "--date", DAY).code for _ in range(4)] == [1] * 4
    status = nights.json("status")
    assert (status["pending_days"], status["set_aside"], len(port_model.requests)) == ([DAY], [], 4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--date", "2999-01-01"], "in the future"),
        (["--date", "soon"], "YYYY-MM-DD"),
        (["--since", "2026-04-15", "--until", DAY], "after --until"),
        (["--model", "claude-sonnet-5-6"], "ANTHROPIC_API_KEY"),
        (["--model", "claude-unheard-of"], "price"),
        (["--batch"], "claude-"),
        (["--facts", "absent.json"], "absent.json"),
        (["--facts", "~no-such-user/facts.json"], "facts.json"),
        (["--sessions", ""], "a path is empty"),
        (["--nonsense"], "--help"),
    ],
)
def test_a_wrong_call_is_exit_2_with_whole_json(nights, words, message):
    result = nights.run("extract", *words, "--format", "json")
    assert result.code == 2
    assert result.json.keys() >= KEYS
    assert message in result.json["errors"][0]


def test_a_host_agents_facts_pass_the_same_gates_and_finish_what_was_collected(nights, port_model, tmp_path):
    nights.talk("s1", told("wiki", 7001))
    nights.run("collect", "--date", DAY)
    nights.talk("s1", told("wiki", 7001) + told("mail relay", 2525))
    offered = [fact("wiki", "listens on", f"port {port}", "s1:2", date=DAY) for port in (7001, 7002)]
    (tmp_path / "facts.json").write_text(json.dumps({"facts": [*offered, 5]}))
    report = nights.json("extract", "--date", DAY, "--facts", tmp_path / "facts.json")
    assert [each["gate"] for each in report["rejected"]] == ["grounding", "schema"]
    assert (nights.ports, report["errors"], port_model.requests) == ([7001], [], [])
    nights.run("extract", "--date", DAY)
    assert "new from line 4" in port_model.texts[0]


def test_the_python_api_does_the_same_job(nights):
    nights.talk("s1", told("wiki", 7001))
    report = extractor.extract(DAY, workspace=nights.root, facts=[fact("wiki", "listens on", "port 7001", "s1:2")])
    assert [(type(each), each.object) for each in report.facts] == [(extractor.Fact, "port 7001")]
    with pytest.raises(extractor.UsageError):
        extractor.extract("2999-01-01", workspace=nights.root)


def test_a_host_agent_finishes_no_turn_that_only_an_extraction_wrote(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    nights.run("collect", "--date", DAY)
    nights.talk("s1", told("wiki", 7001) + told("mail relay", 2525))
    nights.configure("daily_budget_usd = 0")
    nights.run("extract", "--date", DAY)
    extractor.extract(DAY, workspace=nights.root, facts=[])
    assert nights.json("status")["totals"]["turns"] == {"done": 2, "pending": 2, "set-aside": 0}


def test_a_turn_that_is_forgotten_between_two_answers_gives_no_fact(nights, port_model, monkeypatch):
    def keep_then_forget(self, *args, **options):
        keep(self, *args, **options)
        with closing(sqlite3.connect(nights.root / ".extractor" / "state.db")) as db, db:
            # An answer that is still on its way would be emptied and asked for again, which is another case.
            deadline = time.monotonic() + 60
            while db.execute("SELECT count(*) FROM answers").fetchone()[0] < 2 and time.monotonic() < deadline:
                time.sleep(0.01)
            db.execute("INSERT OR IGNORE INTO forgotten SELECT 'turn', key FROM turns WHERE text LIKE '%relay%'")

    keep, long_reply = Checking.take, "assistant: " + "That one sits behind the proxy. " * 900
    nights.talk("s1", [told("wiki", 7001)[0], long_reply, told("mail relay", 2525)[0], long_reply])
    monkeypatch.setattr(Checking, "take", keep_then_forget)
    nights.run("extract", "--date", DAY)
    assert (nights.ports, len(port_model.requests)) == ([7001], 2)


def test_a_host_agent_is_told_why_a_fact_was_rejected_and_what_stays_unread(nights, tmp_path):
    nights.talk("s1", told("wiki", 7001))
    (tmp_path / "facts.json").write_text(json.dumps([fact("wiki", "listens on", "port 7002", "s1:2")]))
    result = nights.run("extract", "--date", DAY, "--facts", tmp_path / "facts.json")
    assert result.code == 0
    assert result.out.startswith(f"Dreaming extraction complete for {DAY}:")
    assert "Rejected: 1 by grounding\n  wiki listens on port 7002 (grounding: " in result.out
    assert f"Deferred: 2 turns of {DAY}." in result.out


def test_facts_count_in_the_report_while_their_lines_cannot_be_written(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    nights.talk("s2", told("mail relay", 2525), "2026-04-15")
    learned = nights.root / "memory" / "learned.md"
    learned.parent.mkdir()
    learned.touch(0o444)
    report = nights.json("extract", "--since", DAY, "--until", "2026-04-15")
    assert (report["outcome"], len(report["facts"]), len(report["errors"]), nights.ports) == ("failed", 2, 1, [])
    learned.chmod(0o644)
    assert nights.run("status").code == 0
    assert nights.ports == [2525, 7001]


def test_turns_that_were_deferred_from_another_folder_wait_while_sessions_names_this_one(nights, port_model, tmp_path):
    nights.talk("s1", told("wiki", 7001))
    nights.configure("daily_budget_usd = 0")
    assert nights.run("extract", "--date", DAY).code == 3
    nights.configure()
    write_openclaw(tmp_path / "other" / "s2.jsonl", "s2", told("mail relay", 2525))
    report = nights.json("extract", "--date", DAY, "--sessions", tmp_path / "other")
    assert (report["outcome"], nights.ports, nights.json("status")["pending_days"]) == ("complete", [2525], [DAY])
    assert nights.run("extract").code == 0
    assert nights.ports == [2525, 7001]


def test_a_facts_file_without_an_end_is_refused(nights):
    result = nights.run("extract", "--date", DAY, "--facts", "/dev/zero")
    assert result.code == 2
    assert "/dev/zero cannot be read as facts: it is longer than the limit" in result.err
