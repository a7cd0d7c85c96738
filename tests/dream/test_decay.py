import json
import subprocess
import sys
from contextlib import closing

import pytest

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.dream.report import decay_verdict
from tests.dream.support import OTHERS, STAGING, day
from tests.support.transcripts import write_openclaw_store


@pytest.mark.parametrize(
    ("age", "rating"), [(29, ("FRESH", 0.955)), (30, ("AGING", 0.925)), (89, ("AGING", 0.925)), (90, ("STALE", 0.885))]
)
def test_standing_takes_a_tenth_of_the_way_to_its_base_once_a_day(dreamer, age, rating):
    dreamer.tell(STAGING)
    before = dreamer.learned
    assert dreamer.rating(STAGING) == ("FRESH", 0.95)
    assert dreamer.decay(age)["outcome"] == "complete"
    assert dreamer.decay(age)["not_activity_reason"] == f"every standing has had its step for {day(age)}"
    assert dreamer.rating(STAGING) == rating
    assert dreamer.learned == before
    assert dreamer.json("undo")["removed"]  # the extraction: decay is no change to undo


def test_use_and_repeats_keep_a_fact_fresh_and_rules_always_are(dreamer):
    dreamer.tell(STAGING, *OTHERS)
    dreamer.plant("agent/must run/the tests first", rule=True)
    dreamer.tell(STAGING, on=100)
    dreamer.use("billing", on=100)
    dreamer.decay(110)
    assert [dreamer.rating(each)[0] for each in ("staging", "billing", "agent", "search")] == [*["FRESH"] * 3, "STALE"]


def test_the_maps_list_the_worst_first_and_every_action_clears_its_finding(dreamer):
    dreamer.tell(STAGING)
    dreamer.plant("deploy freeze/covers/<b>all | services", until=day(5))
    dreamer.tell(OTHERS[0], on=100)
    dreamer.decay(*range(100, 113))
    freeze, staging, billing = map(dreamer.id, ("freeze", "staging", "billing"))
    assert dreamer.private("staleness-map.md").splitlines()[6:] == [
        f"| {freeze} | EXPIRED | 0.23 | 2026-04-14 | deploy freeze covers &lt;b>all \\| services |  |",
        f"| {staging} | STALE | 0.47 | 2026-04-14 | staging API listens on port 8080 |  |",
        f"| {billing} | FRESH | 0.99 | 2026-07-23 | billing service stores its data in PostgreSQL |  |",
    ]
    listed = [line.split(":")[0] for line in dreamer.private("gap-map.md").splitlines() if line.startswith(("##", "-"))]
    assert listed == [
        *("## Critical", f"- EXPIRED {freeze}"),
        *("## High", f"- LOW_STANDING {staging}"),
        *("## Medium", f"- COVERAGE_GAP {staging}"),
    ]
    dreamer.act_on_findings()
    assert dreamer.decay(112)["decay"] | {"freshness": None} == {
        "facts": 2,
        "moved": 0,
        "freshness": None,
        "findings": 0,
        "new_findings": 0,
        "acted_on": 3,
    }
    assert "No findings." in dreamer.private("gap-map.md")
    assert len(json.loads(dreamer.private("dream-log.json"))["runs"]) == 14
    assert verdict(dreamer) == "Decay is proven (14 runs, 3 findings, 3 acted on)."


def verdict(dreamer):
    workspace = Workspace.open(dreamer.root)
    with closing(database.connect(workspace)) as db:
        return decay_verdict(workspace, db)


def test_ten_runs_without_a_finding_advise_retuning(dreamer):
    dreamer.tell(STAGING)
    assert verdict(dreamer) is None
    dreamer.decay(*range(9))
    assert "too early" in verdict(dreamer)
    dreamer.decay(9)
    assert "Retune" in verdict(dreamer)


def test_a_fact_of_an_older_schema_needs_a_rebuild(dreamer):
    dreamer.tell(STAGING)
    dreamer.sql("INSERT INTO fact_schemas SELECT 2, max(number) + 1 FROM facts")
    dreamer.tell(*OTHERS, on=1)
    assert dreamer.decay(1)["decay"]["findings"] == 1
    assert f"NEEDS_REBUILD {dreamer.id(STAGING)}" in dreamer.private("gap-map.md")
    dreamer.act_on_findings()
    assert dreamer.decay(1)["decay"]["findings"] == 0


def test_a_rewritten_turn_needs_reverification_until_it_is_confirmed_or_put_back(dreamer):
    dreamer.tell(STAGING, *OTHERS)
    path = dreamer.root / "sessions" / "day0.jsonl"
    original = path.read_text()
    dreamer.sql("DELETE FROM turns")  # as after a week

    def freshness_with(text):
        path.write_text(text)
        dreamer.decay(1)
        assert dreamer.rating("billing")[0] == "FRESH"
        return dreamer.rating(STAGING)[0]

    assert freshness_with(original.replace("8080", "9090")) == "NEEDS_REVERIFICATION"
    assert freshness_with(original) == "FRESH"
    assert freshness_with("".join(line for line in original.splitlines(True) if "8080" not in line)) != "FRESH"
    dreamer.act_on_findings()
    assert freshness_with(path.read_text() + "\n") == "FRESH"
    assert freshness_with(original.replace("8080", "7070")) == "NEEDS_REVERIFICATION"
    assert dreamer.sql("SELECT * FROM turns") == []


def test_a_transcript_that_grows_moves_or_is_deleted_has_not_changed(dreamer):
    dreamer.tell(STAGING)
    path = dreamer.talk("day0", ["user: The staging API listens on port 8080.", "assistant: Noted."])
    for change in (lambda: None, lambda: path.rename(path.with_suffix(".old")), path.with_suffix(".old").unlink):
        change()
        assert dreamer.decay(1)["decay"]["freshness"] == {"FRESH": 1}


def test_a_session_deleted_from_a_store_has_not_changed(dreamer):
    path = dreamer.root / "sessions" / "openclaw-agent.sqlite"
    write_openclaw_store(path, "other", ["user: Good morning to you."], chat_type="direct")
    write_openclaw_store(path, "day0", ["user: The staging API listens on port 8080."], chat_type="direct")
    dreamer.tell(STAGING)
    (dreamer.root / "sessions" / "day0.jsonl").unlink()
    write_openclaw_store(path, "day0", [], chat_type="direct")
    assert dreamer.decay(1)["decay"]["freshness"] == {"FRESH": 1}


def test_a_superseded_line_leaves_when_its_successor_is_said_again_elsewhere(dreamer):
    moved = "staging API/listens on/port 8443"
    dreamer.tell(STAGING)
    dreamer.tell(moved, moved, on=2)
    assert dreamer.decay(3)["operations"] == []
    assert dreamer.rating(STAGING)[0] == "SUPERSEDED"
    marked = dreamer.learned
    dreamer.tell(moved, on=4)
    assert [(each["kind"], each["state"]) for each in dreamer.decay(5)["operations"]] == [("ARCHIVE", "applied")]
    assert dreamer.ports == [8443]
    dreamer.run("dream", "--undo")
    dreamer.decay(6)  # and it does not leave again by itself
    assert dreamer.learned == marked


def test_a_superseded_line_of_the_users_stays(dreamer):
    dreamer.write("## Learned — 2026-04-10\n[staging API] [listens on] [port 8080]\n")
    for on in (0, 1):
        dreamer.tell("staging API/listens on/port 8443", on=on)
    dreamer.decay(2)
    assert dreamer.lines[0] == "[staging API] [listens on] [port 8080] | superseded: 2026-04-14"


def test_decay_imports_no_model_library(dreamer):
    dreamer.tell(STAGING)
    heavy = {"anthropic", "litellm", "xllamacpp", "pydantic", "numpy", "onnxruntime", "extractor.llm.ask"}
    call = ["dream", "--as-of", str(day(1)), "--workspace", str(dreamer.root)]
    script = f"import sys; from extractor.cli.dispatch import run; run({call}); print({heavy} & sys.modules.keys())"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert out.splitlines() == [
        "Dream for 2026-04-15 (nrem): idle",
        "Decay: 1 FRESH",
        "Went no further: activity gate: 1 new or changed fact; it takes 3, or 1 and then a pause of 3 days.",
        "set()",
    ]


def test_old_records_are_compacted(dreamer, set_time, port_model):
    def runs_left(on):
        set_time(f"{day(on)}T12:00:00Z")
        dreamer.decay(on)
        return [id for (id,) in dreamer.sql("SELECT id FROM runs WHERE started_at < ?", str(day(2)))]

    set_time(f"{day(1)}T03:00:00Z")
    first, idle = (dreamer.json("extract", "--date", day(-1))["run"] for _ in range(2))
    changed = dreamer.tell(STAGING)["run"]
    failed = dreamer.json("extract", "--date", day(-1), "--sessions", dreamer.root / "missing")["run"]
    assert set(runs_left(30)) == {first, idle, changed, failed}
    assert set(runs_left(32)) == {first, changed, failed}
    assert set(runs_left(92)) == {first, changed}
