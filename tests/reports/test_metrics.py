import json

import pytest

from extractor.reports.metrics import tally
from tests.support.nights import DAY, told

PORT = "[wiki] [listens on] [port 7001] | confidence: 0.95 | source: [s1:2]"
KEYS = {"facts_per_cycle", "confidence_std", "scaffolding_ratio", "citations_per_week", "surfaced_per_week", "verdict"}


def adopt(nights, *lines):
    (nights.root / "memory").mkdir(exist_ok=True)
    (nights.root / "memory" / "learned.md").write_text("\n".join([f"## Learned — {DAY}", *lines, ""]))


def recall(nights, day, reply="The wiki listens on port 7001."):
    nights.talk(f"on-{day}", ["user: Where do I reach it?", f"memory: {PORT}", f"assistant: {reply}"], day)


def as_of(nights, day):
    return nights.json("metrics", "--as-of", day)


def test_the_report(nights, local_judge):
    adopt(
        nights,
        PORT,
        "[billing] [runs on] [PostgreSQL 16] | confidence: 0.75 | source: [s1:4]",
        "[migration] [is] [halfway done so far] | confidence: 0.55 | source: [s1:6]",
        "[my own note] [counts in] [no measure]",
    )
    recall(nights, "2026-04-16")
    recall(nights, "2026-04-17", reply="I cannot tell.")
    nights.run("budget", "--log", "--facts-count", 3, "--usd", "0.30")
    ids = [fact["id"] for fact in nights.json("export")["facts"]]
    assert nights.run("metrics", "--as-of", "2026-04-18").out == (
        f"""Memory metrics as of 2026-04-18

Concrete facts per cycle     2.00   target: at least 3     not met
  2 facts from 1 day of transcripts
Confidence spread (std)      0.16   target: at least 0.15  met
  1 stated or confirmed, 1 strongly implied, 1 inferred
Scaffolding ratio           33.3%   target: under 10%      not met
  1 flagged and 0 deleted by you, of 3 written; the gates rejected 0 candidates
Citations per week           1.00   target: at least 1     met
  1 in all; facts surfaced 2.00 times a week

Spent: $0.00. Per fact: $0.0000. Per citation: $0.0000.
Most cited:
  {ids[0]}  wiki listens on port 7001 (1)
Never cited (3), oldest first:
  {ids[1]}  billing runs on PostgreSQL 16
  {ids[2]}  migration is halfway done so far
  {ids[3]}  my own note counts in no measure

Verdict: keep. The memory is in use: a fact was last cited on 2026-04-16.
"""
    )
    today = nights.json("metrics")
    assert (today["cost_per_fact_usd"], today["cost_per_citation_usd"], today["citations"]) == (0.1, 0.3, 1)


def test_an_empty_workspace_has_no_figures_and_no_verdict(nights):
    found = nights.json("metrics")
    assert {key: found[key] for key in KEYS} == dict.fromkeys(KEYS) | {
        "citations_per_week": 0,
        "surfaced_per_week": 0,
        "verdict": "too-early",
    }


@pytest.mark.parametrize(
    ("cited", "day", "verdict", "rate"),
    [
        (None, "2026-05-13", "too-early", 0),
        (None, "2026-05-14", "retire", 0),
        ("2026-04-20", "2026-04-19", "too-early", 0),
        ("2026-04-20", "2026-04-27", "keep", 0.5),
        ("2026-04-20", "2026-05-19", "keep", 0.2333),
        ("2026-04-20", "2026-05-20", "retire", 0),
    ],
)
def test_the_verdict_counts_thirty_days_from_the_turns_own_dates(nights, cited, day, verdict, rate):
    adopt(nights, PORT)
    recall(nights, cited or "2026-04-20", *([] if cited else ["I cannot tell."]))
    found = as_of(nights, day)
    assert (found["verdict"], found["citations_per_week"]) == (verdict, rate)
    assert ("extractor init --remove" in nights.run("metrics", "--as-of", day).out) == (verdict == "retire")


def test_a_cycle_is_a_transcript_day_that_was_read_however_often(nights, port_model):
    nights.talk("s1", told("wiki", 7001) + told("mail relay", 2525) + told("print queue", 6310))
    nights.talk("s2", ["user: Thanks, all is well.", "assistant: Good."], "2026-04-16")
    nights.talk("unread", told("proxy", 3128), "2026-04-20")
    for again in ([], ["--redo"]):
        nights.run("extract", "--since", DAY, "--until", "2026-04-18", *again)
    found = as_of(nights, "2026-04-30")
    assert (found["cycles"], found["facts_per_cycle"], as_of(nights, DAY)["facts_per_cycle"]) == (2, 1.5, 3)
    assert found["spent_usd"] == port_model.bill / 1e6  # paid today, for those days
    assert found["targets"]["confidence_std"] == {"target": 0.15, "met": False}


def test_a_deleted_line_is_junk_and_a_rejected_candidate_only_stands_beside_it(nights, port_model):
    nights.talk(
        "s1", [line for n, name in enumerate(["wiki", "proxy", "relay", "cache"]) for line in told(name, 7000 + n)]
    )
    nights.run("extract", "--date", DAY)
    (nights.root / "wrong.json").write_text(json.dumps({"facts": [{"subject": "wiki"}]}))
    nights.run("extract", "--date", DAY, "--facts", nights.root / "wrong.json")
    kept = [line for line in nights.learned.splitlines(keepends=True) if "proxy" not in line]
    (nights.root / "memory" / "learned.md").write_text("".join(kept))
    found = as_of(nights, DAY)
    assert (found["scaffolding_ratio"], found["facts_per_cycle"], found["rejected_by_gate"]) == (0.25, 3, {"schema": 1})


def test_an_edited_line_is_checked_again(nights, local_judge):
    adopt(nights, "[migration] [is] [halfway done so far] | confidence: 0.9 | source: [s1:2]")
    assert as_of(nights, DAY)["scaffolding_ratio"] == 1
    adopt(nights, "[user] [deploys with] [Ansible 9] | confidence: 0.9 | source: [s1:2]")
    assert as_of(nights, DAY)["flagged"] == []


def test_a_large_memory_is_checked_by_a_sample_and_says_so(nights, local_judge, monkeypatch):
    monkeypatch.setattr(tally, "SAMPLE", 3)
    adopt(nights, *(f"[migration] [is] [halfway done so far] | source: [s{n}:2]" for n in range(10)))
    assert as_of(nights, DAY)["scaffolding_ratio"] == 1
    assert "3 flagged in a sample of 3 and 0 deleted by you, of 10 written" in nights.run("metrics").out


def test_without_the_local_judge_the_target_is_not_called_met(nights):
    adopt(nights, PORT)
    assert as_of(nights, DAY)["targets"]["scaffolding_ratio"]["met"] is None
    assert "none checked again" in nights.run("metrics").out


def test_transcripts_that_cannot_be_read_are_not_taken_for_silence(nights):
    adopt(nights, PORT)
    (nights.root / "sessions").rmdir()
    assert "Citations may be missing" in nights.run("metrics").err


@pytest.mark.parametrize("words", [("--as-of", "soon"), ("--html", "memory/learned.md"), ("--html", "memory")])
def test_a_wrong_call_keeps_the_keys_and_the_facts(nights, monkeypatch, words):
    adopt(nights, PORT)
    monkeypatch.chdir(nights.root)
    result = nights.run("metrics", *words, "--format", "json")
    assert (result.code, nights.ports) == (2, [7001])
    assert set(result.json) >= KEYS


def test_a_backfill_gets_its_thirty_days_too(nights, port_model, set_time):
    set_time("2026-09-01T10:00:00Z")
    nights.talk("s1", told("wiki", 7001))
    nights.run("extract", "--date", DAY)
    set_time("2026-10-01T10:00:00Z")
    assert [as_of(nights, day)["verdict"] for day in ("2026-09-30", "2026-10-01")] == ["too-early", "retire"]
