import time

import pytest

from extractor.core import locks
from extractor.core.workspace import Workspace
from extractor.dream.job import dream_after_extraction
from tests.dream.support import OTHERS, STAGING, archive_all, day, operation
from tests.support.cli import spawn
from tests.support.scripted_server import HANG, Fault, Say

THREE = STAGING, *OTHERS


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and "state.db-" not in path.name}


def test_an_unchanged_memory_costs_nothing_and_hibernates_on_day_7(dreamer, model):
    dreamer.tell(*THREE)
    nights = [dreamer.dream(on=on) for on in range(1, 7)]
    assert [(night["mode"], night["outcome"]) for night in nights] == [
        ("nrem", "complete"),
        ("nrem", "idle"),
        *[("late-rem", "idle")] * 4,
    ]
    assert model.steps == ["consolidate", "queries", "synthesize"]
    calls, rating, before = len(model.asked), dreamer.rating(STAGING), files(dreamer.root)
    asleep = dreamer.dream(on=7)
    assert (asleep["outcome"], asleep["not_activity_reason"]) == (
        "hibernating",
        "Hibernating: no new transcript or journal since 2026-04-14. To dream anyway, add --force.",
    )
    assert (len(model.asked), dreamer.rating(STAGING)) == (calls, rating)
    assert [path.name for path, content in files(dreamer.root).items() if before[path] != content] == ["state.db"]
    dreamer.talk("unread", ["user: I am back from my holiday."], day(8))
    assert dreamer.dream(on=8)["decay"]["moved"] == 3


def test_a_workspace_with_only_the_file_dreams_for_a_week_after_each_edit(dreamer, set_time):
    def outcome(on):
        set_time(f"{day(on)}T12:00:00Z")
        return dreamer.json("dream", "--no-model")["outcome"]

    dreamer.write("## Learned — 2025-01-10\n- [wiki] [runs on] [BookStack]\n")
    assert [outcome(0), outcome(6), outcome(7)] == ["complete", "complete", "hibernating"]
    assert dreamer.rating("wiki")[0] == "STALE"
    dreamer.write(dreamer.learned + "- [chat] [runs on] [Zulip]\n")
    assert outcome(8) == "complete"


def test_a_few_changes_wait_for_more_or_for_a_pause(dreamer, model):
    dreamer.tell(*OTHERS)
    assert [dreamer.dream(on=on)["outcome"] for on in (1, 2, 3)] == ["idle", "idle", "complete"]


@pytest.mark.parametrize("changed", [(), ("wiki/runs on/BookStack",)])
def test_a_still_memory_is_pruned_and_its_few_changes_keep_waiting(dreamer, model, changed):
    dreamer.configure("[dream]", "changed_facts = 20", "hibernate_days = 999")
    dreamer.tell(*THREE)
    dreamer.dream("--force")
    dreamer.plant(*changed, on=2)
    model.asked.clear()
    assert dreamer.dream(on=99)["not_activity_reason"].startswith("activity gate")  # nothing is weak yet

    dreamer.sql("UPDATE standings SET standing = 0.3")
    model.answers["prune"] = archive_all
    made = dreamer.dream(on=100)["operations"]

    assert (model.steps, [each["kind"] for each in made]) == (["prune"], ["ARCHIVE"] * (3 + len(changed)))
    assert dreamer.dream(on=110)["not_activity_reason"].startswith(f"activity gate: {len(changed)} new")


def test_candidates_that_get_no_verdict_are_not_paid_for_every_night(dreamer, model):
    dreamer.configure("[dream]", "changed_facts = 20", "hibernate_days = 999")
    dreamer.tell(*THREE)
    dreamer.decay(99)
    dreamer.sql("UPDATE standings SET standing = 0.3")
    for on, requests in (100, 1), (100, 1), (101, 1), (102, 1), (103, 2):
        dreamer.dream(on=on)
        assert model.steps == ["prune"] * requests


def test_the_nights_dream_is_one_request_about_what_has_changed(dreamer, model, set_time):
    dreamer.tell(STAGING, "wiki/runs on/BookStack", "audit log/stores its data in/PostgreSQL")
    dreamer.dream()
    dreamer.tell(*OTHERS, "chat/is hosted at/Zulip", on=2)
    pattern = "billing service and search service/store their data in/PostgreSQL"
    model.answers["consolidate"] = {"operations": [operation("SYNTHESIS", [*map(dreamer.id, OTHERS)], pattern)]}
    dreamer.sql("UPDATE progress SET state = 'done'")
    model.asked.clear()
    set_time(f"{day(3)}T03:03:00Z")

    made = dream_after_extraction(Workspace.open(dreamer.root)).operations

    assert (model.steps, [each.kind for each in made]) == (["consolidate"], ["SYNTHESIS"])
    assert [word in model.text("consolidate") for word in ("Zulip", "audit", "BookStack")] == [True, True, False]


def test_an_empty_workspace_says_so(dreamer):
    report = dreamer.json("dream", "--force")
    assert (report["outcome"], report["mode"], report["not_activity_reason"]) == ("idle", "nrem", "the memory is empty")


def test_the_time_gate_counts_from_the_last_success(dreamer, model, set_time):
    def reason(at):
        set_time(f"{day(1)}T{at}:00Z")
        return dreamer.json("dream")["not_activity_reason"]

    dreamer.configure("[dream]", "every_night = true")
    dreamer.tell(*OTHERS)
    model.answers["consolidate"] = Fault(400)
    reason("01:00")
    model.answers.clear()
    assert reason("02:00") is None
    assert reason("13:59").startswith("time gate")
    assert reason("14:00") is None


def test_a_dream_gives_way_to_an_extraction(dreamer, model):
    dreamer.tell(*THREE)
    for name in (locks.RUN, locks.QUEUE):
        with locks.named_lock(Workspace.open(dreamer.root), name):
            assert dreamer.dream()["not_activity_reason"] == "queue gate: an extraction is running or waiting"
    with locks.run_lock(Workspace.open(dreamer.root)):
        result = dreamer.run("dream", "--force")
    assert (result.code, result.out, model.asked) == (0, "Dream already running — skipping\n", [])


def test_a_second_dream_skips_and_a_killed_one_holds_no_lock(dreamer, model):
    dreamer.tell(*THREE)
    model.answers["synthesize"] = Say("[]", delay=HANG)
    first = spawn("dream", "--as-of", day(1), "--workspace", dreamer.root)
    try:
        model.server.wait_for(3)
        assert dreamer.run("dream", "--as-of", day(1)).out == "Dream already running — skipping\n"
    finally:
        first.kill()
        first.communicate()
    model.answers.clear()
    assert dreamer.dream()["outcome"] == "complete"
    assert model.steps == ["consolidate", "queries", "synthesize", "synthesize"]


def test_detach_returns_before_the_dream_ends(dreamer, model):
    dreamer.tell(*THREE)
    model.answers["consolidate"] = Say("[]", delay=HANG)
    assert dreamer.dream("--detach", "--topic=-port")["outcome"] == "detached"
    model.server.wait_for(1)
    model.server.resume()
    patience = time.monotonic() + 60
    while not (
        ended := dreamer.sql(
            "SELECT outcome, details ->> 'mode' FROM runs WHERE command = 'dream' AND outcome NOT NULL"
        )
    ):
        assert time.monotonic() < patience
        time.sleep(0.05)
    assert ended == [("complete", "lucid")]


def test_a_dry_run_sends_and_writes_nothing(dreamer, model):
    dreamer.tell(*THREE)
    dreamer.write(dreamer.learned + "[chat] [runs on] [Zulip]\n")
    before = files(dreamer.root)
    report = dreamer.dream("--dry-run")
    assert [each.split(",")[0] for each in report["would_send"]] == ["consolidate", "queries", "synthesize"]
    assert (report["outcome"], report["decay"]["facts"], model.asked) == ("dry-run", 4, [])
    assert files(dreamer.root) == before


def test_after_extraction_waiting_turns_come_first_and_nothing_is_raised(dreamer, model, set_time, monkeypatch):
    set_time(f"{day(1)}T03:00:00Z")
    dreamer.tell(*THREE)
    dreamer.sql("UPDATE progress SET state = 'pending'")
    assert dream_after_extraction(Workspace.open(dreamer.root)).not_activity_reason.startswith("queue gate")
    dreamer.sql("UPDATE progress SET state = 'done'")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "needs a key" in dream_after_extraction(Workspace.open(dreamer.root, model="claude-sonnet-5-6")).errors[0]
    assert model.asked == []


@pytest.mark.parametrize(
    "words",
    [
        ["--mode", "rem"],
        ["--mode", "nrem", "--topic", "x"],
        ["--timeout", "0"],
        ["--as-of", "soon"],
        ["--undo", "--dry-run"],
    ],
)
def test_a_wrong_call_exits_2_with_every_key(dreamer, words):
    result = dreamer.run("dream", *words, "--format", "json")
    assert result.code == 2
    assert {"run", "outcome", "mode", "operations", "errors", "not_activity_reason"} <= result.json.keys()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("every_nigth = true", "`every_nigth` is not a setting. Did you mean `every_night`?"),
        ("budget_share = 25", "`budget_share` is wrong: it must be a number from 0 to 1"),
        ('apply_at_once = ["DELETE"]', "some of MERGE, TEMPORAL_UPDATE, ARCHIVE, SYNTHESIS"),
    ],
)
def test_a_wrong_setting_is_named(dreamer, line, message):
    dreamer.configure("[dream]", line)
    result = dreamer.run("dream")
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("true", ("mempalace-mcp",)),
        ("false", ()),
        ("\"uvx 'my palace'\"", ("uvx", "my palace")),
        ('["a", "b c"]', ("a", "b c")),
    ],
)
def test_a_command_line_setting(dreamer, written, words):
    dreamer.configure(f"mempalace = {written}")
    assert Workspace.open(dreamer.root).settings.mempalace == words


def test_lucid_without_a_topic_leaves_the_mode_to_the_signals(dreamer):
    dreamer.plant(STAGING)
    result = dreamer.run("dream", "--mode", "lucid", "--no-model", "--as-of", day(1), "--format", "json")
    assert (result.code, result.json["mode"]) == (0, "nrem")
    assert "A lucid dream needs a topic" in result.err
