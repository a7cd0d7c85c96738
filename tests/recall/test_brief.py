import json
from contextlib import closing

import pytest

from extractor.core import database, runs
from extractor.core.workspace import Workspace
from extractor.jobs.same_day import read_finished_sessions
from extractor.memory.memory import Memory
from extractor.recall import counting
from tests.support.nights import DAY, fact, told


def test_rules_then_the_projects_facts_and_no_personal_ones(nights, learn, home, monkeypatch):
    learn(
        "[checkout] [runs on] [Node 22] | confidence: 0.7 | scope: shop",
        "[checkout] [runs on] [Node 20] | scope: shop | superseded: 2026-04-01",
        "[posts] [are built by] [Hugo] | scope: blog",
        "[the agent] [must ask before] [deploying] | rule: yes",
        "[Ada] [may like] [tea] | confidence: 0.6",
        "[Ada] [lives in] [Oslo]",
    )
    (home / "shop" / ".git").mkdir(parents=True)
    (home / "shop" / "src").mkdir()
    monkeypatch.chdir(home / "shop" / "src")
    expected = """\
# Memory
Warning: no run has succeeded for 48 hours (none ever has). See `extractor status`.

## How the user wants you to work
- the agent must ask before deploying (2026-04-01, id {})

## Facts
- checkout runs on Node 22 (2026-04-01, id {})
"""
    ids = {fact["object"]: fact["id"] for fact in nights.json("export")["facts"]}
    expected = expected.format(ids["deploying"], ids["Node 22"])
    assert nights.run("brief").out == expected
    monkeypatch.chdir(home)
    assert nights.run("brief", "--scope", "shop").out == expected
    assert "Hugo" in nights.run("brief").out


def test_of_2000_facts_what_is_loaded_fits_and_the_rest_can_be_searched(nights, learn):
    rules = [f"[the agent] [must never touch] [disk {number}] | rule: yes" for number in range(500)]
    learn(*rules, *(f"[worker {number}] [listens on] [port {9000 + number}]" for number in range(1500)))
    for limit in (200, 1000, 10_000):
        assert len(nights.run("brief", "--limit", limit).out) <= limit
    text = nights.run("brief").out
    assert len(text) <= 10_000
    assert "disk 499" in text and "port 10499" in text and "port 9007" not in text
    assert f"Not shown: {2000 - text.count(', id '):,} facts." in text
    assert len((nights.root / "memory" / "instincts.md").read_text()) <= 10_000
    assert nights.json("recall", "worker 7")["facts"][0]["object"] == "port 9007"


@pytest.mark.parametrize(("now", "warned"), [("2026-04-17T03:00:00Z", False), ("2026-04-17T03:06:00Z", True)])
def test_it_warns_48_hours_after_the_last_run_that_succeeded(nights, port_model, set_time, now, warned):
    nights.talk("s1", told("staging API", 8080))
    set_time("2026-04-15T03:03:00Z")
    assert nights.run("extract", "--date", DAY).code == 0
    set_time(now)
    assert nights.run("extract", "--date", DAY, "--sessions", nights.root / "absent").code == 1
    assert ("48 hours (the last was on 2026-04-15)" in nights.run("brief").out) == warned


def test_a_cited_fact_comes_before_its_equals(nights, learn):
    line = "[staging API] [listens on] [port 8443]"
    learn(line, "[Ada] [lives in] [Oslo]")
    assert nights.run("brief").out.splitlines()[-1].startswith("- staging")
    nights.talk("s1", ["user: Staging port?", f"memory: {line}", "assistant: 8443."])
    workspace = Workspace.open(nights.root)
    with closing(database.connect(workspace)) as db:
        counting.bring_up_to_date(workspace, db)
    assert nights.run("brief").out.splitlines()[-1].startswith("- Ada")


def test_a_new_workspace_has_nothing_to_warn_of_until_a_run_fails(nights):
    assert nights.run("brief").out == "# Memory\nNo facts yet: no extraction has run.\n"
    assert nights.run("extract", "--sessions", nights.root / "absent").code == 1
    assert "Warning: no run has succeeded" in nights.run("brief").out


def test_a_run_under_a_clock_far_ahead_does_not_silence_the_warning(nights, port_model, set_time):
    nights.talk("s1", told("wiki", 7001))
    for now in ("2026-04-15", "2031-01-01"):
        set_time(f"{now}T04:00:00Z")
        nights.run("extract", "--date", DAY)
    set_time("2026-04-25T04:00:00Z")
    assert "no run has succeeded for 48 hours (the last was on 2026-04-15)" in nights.run("brief").out


def test_a_new_folder_that_is_not_under_git_is_a_project_too(nights, learn, home, monkeypatch):
    learn(
        "[Ada] [lives in] [Oslo]",
        "[posts] [are built in] [Oslo] | scope: blog",
        "[the agent] [must ask before] [deploying] | rule: yes",
    )
    (home / "sketch").mkdir()
    monkeypatch.chdir(home / "sketch")
    text = nights.run("brief").out
    assert "deploying" in text and "Oslo" not in text
    assert "`--scope all` searches everything" in nights.run("recall", "Oslo").out
    for no_project in (home, nights.root, nights.root / "memory", nights.root.parent):
        monkeypatch.chdir(no_project)
        assert nights.run("brief").out.count("Oslo") == 2, no_project


def test_conventions_and_settings_come_before_a_newer_fix_and_reasons_give_way(nights, learn):
    learn(
        "[the queue] [must be drained] [before a deploy] | confidence: 0.9 | source: [s1:2] | because: jobs get lost",
        "[the queue] [runs on] [Redis] | confidence: 0.9 | source: [s1:3] | kind: config",
        "[a stall] [was fixed by] [a restart] | confidence: 0.9 | source: [s1:4] | kind: solution",
    )
    text = nights.run("brief").out
    assert text.index("jobs get lost") < text.index("Redis") < text.index("restart")
    short = nights.run("brief", "--limit", len(text) + 50).out
    assert "restart" in short and "jobs get lost" not in short


def test_one_line_says_that_the_last_run_failed_and_what_waits(nights):
    nights.talk("s1", told("wiki", 7001))
    offered = nights.root / "facts.json"
    offered.write_text(json.dumps([fact("wiki", "listens on", "port 7001", "s1:2", unsure=True)]))
    assert len(nights.json("extract", "--date", DAY, "--facts", offered)["waiting"]) == 1
    assert nights.run("extract", "--sessions", nights.root / "absent").code == 1
    text = nights.run("brief").out
    assert "the last run failed. See `extractor status`. Waiting for review: 1 item." in text and "7001" not in text


@pytest.mark.parametrize("is_urgent", [False, True])
def test_a_reading_of_one_session_does_not_end_the_nights_failure(nights, port_model, set_time, is_urgent):
    assert nights.run("extract").code == 0
    assert nights.run("extract", "--sessions", nights.root / "absent").code == 1
    nights.talk("s1", told("wiki", 7001), "2026-04-15")
    set_time("2026-04-15T12:00:00Z")
    if is_urgent:
        nights.run("extract", "--urgent")
    else:
        read_finished_sessions(Workspace.open(nights.root), 60)
    assert nights.ports == [7001]
    assert "Warning: the last full run failed." in nights.run("brief").out
    assert "absent" in nights.json("status")["failure"]["errors"][0]

    assert nights.run("extract").code == 0
    assert "Warning" not in nights.run("brief").out and not nights.json("status")["failure"]


def test_a_good_reading_ends_the_failure_of_an_earlier_one(nights, port_model, set_time):
    nights.talk("s1", told("wiki", 7001), "2026-04-15")
    set_time("2026-04-15T12:00:00Z")
    assert nights.run("extract").code == 0
    assert nights.run("extract", "--urgent", "--sessions", nights.root / "absent").code == 1
    assert "the last run failed" in nights.run("brief").out
    assert nights.run("extract", "--urgent").code == 0
    assert "Warning" not in nights.run("brief").out and not nights.json("status")["failure"]


def test_an_item_that_has_lapsed_is_not_said_to_wait(nights):
    old, new = (nights.json("remember", text)["fact"]["id"] for text in ("Use npm", "Deploy on Fridays"))
    workspace = Workspace.open(nights.root)
    with closing(database.connect(workspace)) as db, Memory(workspace, db).change(runs.start(db, "dream")) as editor:
        editor.propose("MERGE", "alike", {old: {"status": "archived"}, new: {}})
    assert "Waiting for review: 1 item" in nights.run("brief").out

    nights.run("remember", "Use pnpm", "--replaces", old)
    assert nights.json("review", "pending")["pending"] == []
    assert "Waiting for review" not in nights.run("brief").out
