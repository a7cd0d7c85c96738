import json
import signal
from functools import partial

import pytest

from extractor.core.errors import ExtractorError
from extractor.dream import job, synthesize
from extractor.dream.operations import Operations
from extractor.llm import pacing
from tests.dream.support import OTHERS, STAGING, TWINS, archive_all, day, operation, shown_ids
from tests.memory.support import fact
from tests.support.judge import verdicts
from tests.support.scripted_server import HANG, Fault, Say

MERGED = "invoice mailer/sends through/Postmark, which delivers its mail"
PATTERN = "billing service and search service/both store their data in/PostgreSQL"


def script_merge(dreamer, model, text=MERGED, wrap=json.dumps):
    dreamer.plant(*TWINS, STAGING)
    ids = [*map(dreamer.id, TWINS), "0123456789ab"]
    model.answers["consolidate"] = wrap({"operations": [operation("MERGE", ids, text)]})


def weaken(dreamer):
    dreamer.decay(100)
    dreamer.sql("UPDATE standings SET standing = 0.3")


@pytest.mark.parametrize(
    "wrap",
    [
        json.dumps,
        lambda answer: f"Here you are:\n```json\n{json.dumps(answer, indent=2)}\n```\nAnything else?",
        lambda answer: json.dumps(answer["operations"]),
        lambda answer: f"```\n{json.dumps([7, None, {'ids': 5}, *answer['operations']])}\n```",
        lambda answer: Say(json.dumps(answer)[:-2] + ', {"kind": "MER', stop="max_tokens"),
    ],
)
def test_a_merge_is_read_however_it_is_wrapped(dreamer, model, wrap):
    script_merge(dreamer, model, wrap=wrap)
    report = dreamer.dream()
    assert report["errors"] == []
    assert [(each["kind"], each["facts"]) for each in report["operations"]] == [("MERGE", [*map(dreamer.id, TWINS)])]


def test_a_merge_waits_keeps_every_citation_and_is_undone_to_the_byte(dreamer, model):
    script_merge(dreamer, model)
    before = dreamer.learned
    item = dreamer.dream()["operations"][0]["id"]
    assert dreamer.learned == before
    assert dreamer.dream("--force")["operations"] == []
    assert dreamer.run("review").out.splitlines()[:6] == [
        f"{item} (MERGE): scripted",
        "- [invoice mailer] [sends through] [Postmark] | confidence: 0.90 | source: [planted0:1]",
        "    planted0:1 user: The invoice mailer sends through Postmark.",
        "- [Postmark] [delivers] [the mail of the invoice mailer] | confidence: 0.90 | source: [planted0:2]",
        "    planted0:2 user: The Postmark delivers the mail of the invoice mailer.",
        "+ [invoice mailer] [sends through] [Postmark, which delivers its mail] | confidence: 0.90 "
        "| source: [planted0:1; planted0:2]",
    ]
    dreamer.use(TWINS[0], on=95)
    dreamer.run("review", "approve", item)
    assert len(dreamer.lines) == 2
    assert [each["source"] for each in dreamer.json("why", dreamer.id(MERGED))["evidence"]] == [
        "planted0:1",
        "planted0:2",
    ]
    dreamer.decay(100)
    assert dreamer.rating(MERGED)[0] == "FRESH"
    assert dreamer.json("dream", "--undo")["outcome"] == "undone"
    assert (dreamer.learned, dreamer.pending) == (before, [])


def test_a_rejected_merge_does_not_return_in_other_words(dreamer, model):
    script_merge(dreamer, model)
    dreamer.dream()
    dreamer.run("review", "reject", "all")
    model.answers["consolidate"] = {"operations": [operation("MERGE", [*map(dreamer.id, reversed(TWINS))])]}
    assert dreamer.dream("--force")["operations"] == []


@pytest.mark.parametrize(
    ("text", "support", "asked"),
    [("invoice mailer/sends through/Mailgun", "no", True), ("invoice mailer//", "whole", False)],
)
def test_merge_text_that_the_judge_or_code_turns_down_is_dropped(dreamer, model, model_judge, text, support, asked):
    script_merge(dreamer, model, text)
    model.answers["judge"] = partial(verdicts, support=support, same=list)
    report = dreamer.dream()
    assert (report["errors"], report["operations"], dreamer.pending) == ([], [], [])
    assert report["dropped"][0]["reason"].startswith("its text is not grounded")
    assert ("judge" in model.steps) == asked


@pytest.mark.parametrize("text", ["sends through/Mailgun", "sends through/Postmark on port 2525", "avoids/Postmark"])
def test_the_local_judge_lets_no_invented_merge_text_apply_at_once(dreamer, model, local_judge, text):
    dreamer.configure("[dream]", 'apply_at_once = ["MERGE"]')
    script_merge(dreamer, model, f"invoice mailer/{text}")
    before = dreamer.learned
    assert (dreamer.dream()["errors"], dreamer.learned) == ([], before)


def test_a_dreams_judging_is_paid_from_its_share_and_not_bought_again(dreamer, model, model_judge, monkeypatch):
    script_merge(dreamer, model)
    model.answers["judge"] = partial(verdicts, same=list)
    with monkeypatch.context() as patch:
        patch.setattr(Operations, "take", lambda *_: signal.raise_signal(signal.SIGINT))
        assert dreamer.run("dream", "--force").code == 130
    assert len(dreamer.dream("--force")["operations"]) == 1
    assert (model.steps.count("judge"), dreamer.sql("SELECT DISTINCT purpose FROM ledger")) == (1, [("dream",)])


def test_look_alikes_other_scopes_and_unknown_ids_are_not_merged(dreamer, model):
    dreamer.plant(STAGING, "admin API/listens on/port 9000", TWINS[0])
    dreamer.plant(TWINS[1], on=1, scope="acme")
    merges = [*map(dreamer.id, ("staging", "admin"))], [*map(dreamer.id, TWINS)], [dreamer.id("admin"), "nothing"]
    model.answers["consolidate"] = {"operations": [operation("MERGE", ids) for ids in merges]}
    assert [each["reason"] for each in dreamer.dream()["dropped"]] == [
        "the merged fact would lose a value",
        "its facts are of different scopes",
    ]
    assert dreamer.pending == []


@pytest.mark.parametrize(
    ("kind", "found", "reason"),
    [
        ("MERGE", "same", None),
        ("MERGE", "replaces", "they do not say the same"),
        ("MERGE", "other", "they do not say the same"),
        ("TEMPORAL_UPDATE", "replaces", None),
        ("TEMPORAL_UPDATE", "other", "neither replaces the other"),
    ],
)
def test_the_proposers_word_alone_takes_no_fact_away(dreamer, model, model_judge, kind, found, reason):
    earlier, later = "CI/runs on/Jenkins", "CI/runs on/Buildkite"
    dreamer.configure("[dream]", f'apply_at_once = ["{kind}"]')
    dreamer.plant(earlier, STAGING)
    dreamer.plant(later, on=1)
    model.answers["consolidate"] = {"operations": [operation(kind, [dreamer.id(earlier), dreamer.id(later)])]}
    model.answers["judge"] = partial(verdicts, **{"same": [], "replaces": [], found: list})
    before, report = dreamer.learned, dreamer.dream(on=2)
    assert [each["reason"] for each in report["dropped"]] == ([reason] if reason else [])
    assert (dreamer.learned == before) == bool(reason)


def test_with_no_judge_nothing_applies_at_once(dreamer, model):
    dreamer.configure("[dream]", 'apply_at_once = ["MERGE"]')
    script_merge(dreamer, model)
    assert [each["state"] for each in dreamer.dream()["operations"]] == ["waiting"]


def test_a_line_of_the_users_takes_in_its_twin_and_stays_as_written(dreamer, model):
    own = "* [invoice mailer] [uses] [Postmark] <!-- mine -->"
    dreamer.write(f"{own}\n")
    dreamer.plant(TWINS[0], STAGING)
    model.answers["consolidate"] = {"operations": [operation("MERGE", [*map(dreamer.id, ("uses", "sends"))], MERGED)]}
    dreamer.dream()
    dreamer.run("review", "approve", "all")
    assert [line for line in dreamer.learned.splitlines() if "Postmark" in line] == [own]
    assert dreamer.json("why", dreamer.id("uses"))["evidence"][0]["source"] == "planted0:1"


@pytest.mark.parametrize(
    ("text", "current"),
    [
        ("//", "[backups] [now run at] [03:30]"),
        ("backups/run to Wasabi at/03:30", "[backups] [run to Wasabi at] [03:30]"),
    ],
)
def test_an_update_marks_the_earlier_fact_whatever_order_the_model_gives(dreamer, model, text, current):
    dreamer.plant("backups/run to/Wasabi at 02:00", STAGING)
    dreamer.plant("backups/now run at/03:30", on=1)
    ids = [*map(dreamer.id, ("03:30", "02:00"))]
    model.answers["consolidate"] = {"operations": [operation("TEMPORAL_UPDATE", ids, text)]}
    assert dreamer.dream(on=2)["dropped"] == []
    dreamer.run("review", "approve", "all")
    old, _, new = dreamer.lines
    assert old.endswith("superseded: 2026-04-15")
    assert new.startswith(current)


def test_a_cross_reference_changes_no_line_and_can_be_undone(dreamer, model):
    dreamer.tell(STAGING, *OTHERS)
    before, ids = dreamer.learned, [*map(dreamer.id, OTHERS)]
    model.answers["consolidate"] = {"operations": [operation("CROSS_REFERENCE", ids)]}
    assert dreamer.dream()["operations"][0]["state"] == "applied"
    dreamer.decay(1)
    assert f"| {ids[1]} |\n" in dreamer.private("staleness-map.md")
    assert (dreamer.learned, dreamer.pending) == (before, [])
    dreamer.run("undo")
    assert dreamer.sql("SELECT * FROM review") == []


def test_a_synthesis_is_marked_weak_made_once_and_never_evidence_for_another(dreamer, model):
    dreamer.tell(STAGING, *OTHERS)
    ids = [*map(dreamer.id, OTHERS)]
    patterns = [(ids, "billing service//"), (ids[:1], PATTERN), (ids, PATTERN), ([*ids, dreamer.id(STAGING)], PATTERN)]
    model.answers["synthesize"] = {"patterns": [operation("", *each) for each in patterns]}
    assert [each["reason"].split(":")[0] for each in dreamer.dream()["dropped"]] == [
        "its text is not grounded",
        "it rests on facts of one subject",
        "it repeats one of its facts, or an earlier synthesis",
    ]
    dreamer.run("review", "approve", "all")
    assert dreamer.lines[3:] == [
        "[billing service and search service] [both store their data in] [PostgreSQL] | confidence: 0.60 "
        "| source: [day0:3; day0:4] | origin: synthesis"
    ]
    assert dreamer.dream("--force")["operations"] == []
    assert dreamer.id(PATTERN) not in model.text("synthesize") + model.text("consolidate")
    assert dreamer.sql("SELECT DISTINCT consolidation_count FROM replays") == [(2,)]


def test_nrem_takes_the_least_replayed_and_lucid_its_topic(dreamer, model):
    dreamer.configure("[dream]", "synthesis_facts = 2")
    dreamer.tell(STAGING, TWINS[0], *OTHERS)

    def material_of(*words):
        dreamer.dream("--force", *words)
        return set(shown_ids(model.text("synthesize")))

    assert len(material_of() | material_of()) == 4
    assert material_of("--topic", "PostgreSQL") == set(map(dreamer.id, OTHERS))
    model.answers["queries"] = {"queries": ["Postmark", 7]}
    assert material_of("--mode", "lucid", "--topic", "staging") == {dreamer.id(STAGING), dreamer.id(TWINS[0])}


def test_new_journal_entries_bring_early_rem_once_and_questions_are_a_signal(dreamer, model):
    dreamer.talk("asked", ["user: Where do invoices go?"])
    dreamer.tell(*OTHERS)
    dreamer.tell(STAGING, session="ocas-forge-1")
    dreamer.sql("UPDATE copies SET program = 'ocas' WHERE session LIKE 'ocas-%'")
    assert dreamer.dream()["mode"] == "early-rem"
    assert "New journal entries:\n- The staging API listens on port 8080.\n" in model.text("queries")
    assert "Recent questions:\n- Where do invoices go?\n" in model.text("queries")
    assert shown_ids(model.text("synthesize")) == [dreamer.id(STAGING)]
    assert dreamer.dream("--force")["mode"] == "nrem"


def test_variety_beats_a_near_copy():
    ranked = [fact("api/uses/Redis 7"), fact("api/uses/Redis"), fact("wiki/runs on/BookStack")]
    assert synthesize.diverse(ranked, 2, relevance=0.5) == [ranked[0], ranked[2]]
    assert synthesize.diverse(ranked, 2, relevance=1.0) == ranked[:2]


def test_prune_spares_the_users_lines_and_facts_in_use(dreamer, model):
    dreamer.write("## Learned — 2026-04-01\n[wiki] [runs on] [BookStack]\n")
    dreamer.tell(STAGING, *OTHERS)
    dreamer.use("billing", on=80)
    weaken(dreamer)
    model.answers["prune"] = archive_all
    archived = {each["facts"][0] for each in dreamer.dream("--force", on=100)["operations"]}
    assert archived == {dreamer.id(STAGING), dreamer.id("search")}
    dreamer.run("review", "approve", "all")
    assert [line.split("]")[0] for line in dreamer.lines] == ["[wiki", "[billing service"]
    assert [each["status"] for each in dreamer.json("recall", "staging", "--all")["facts"]] == ["archived"]


def test_a_kept_fact_makes_room_for_the_next_candidate(dreamer, model):
    dreamer.configure("[dream]", "prune_candidates = 1")
    dreamer.tell(STAGING, TWINS[0])
    weaken(dreamer)
    model.answers["prune"] = lambda text: {"verdicts": [{"id": shown_ids(text)[0], "verdict": "keep"}]}
    for _ in range(3):
        dreamer.dream("--force", on=100)
    assert [shown_ids(text)[0] for step, text in model.asked if step == "prune"] == [
        *map(dreamer.id, ("staging", "mailer"))
    ]


def test_a_merge_suggestion_is_taken_up_once_and_undone_step_by_step(dreamer, model):
    dreamer.plant(*TWINS)
    weaken(dreamer)
    one, other = map(dreamer.id, TWINS)
    model.answers["prune"] = {"verdicts": [{"id": one, "verdict": "SUGGEST_MERGE", "with": other}]}
    assert dreamer.dream("--force", on=100)["operations"][0]["kind"] == "SUGGEST_MERGE"
    dreamer.dream("--force", on=100)
    assert model.text("consolidate").startswith(f"Suggested for a merge: {one} {other}\n")
    dreamer.dream("--force", on=100)
    assert "Suggested" not in model.text("consolidate")
    dreamer.run("dream", "--undo")
    assert dreamer.sql("SELECT state FROM review") == [("noted",)]
    dreamer.run("dream", "--undo")
    assert dreamer.sql("SELECT state FROM review") == []


@pytest.mark.parametrize(
    "reply", [Fault(400), Fault(401), Fault(500), "I would rather not [sorry].", Say("", stop="refusal")]
)
def test_when_every_call_fails_the_errors_say_so_and_the_exit_code_is_1(dreamer, model, reply, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_PAUSE_SECONDS", 0)
    dreamer.tell(STAGING, *OTHERS)
    weaken(dreamer)
    model.server.script = lambda text: reply
    result = dreamer.run("dream", "--force", "--as-of", day(100), "--format", "json")
    assert (result.code, result.json["outcome"], result.json["decay"]["facts"]) == (1, "failed", 3)
    assert {error.split(":")[0] for error in result.json["errors"]} >= {"consolidate", "synthesize", "prune"}
    model.server.script = model
    assert dreamer.dream("--force", on=100)["errors"] == []


def test_a_time_out_keeps_finished_work_and_buys_none_of_it_again(dreamer, model):
    script_merge(dreamer, model)
    model.answers["synthesize"] = Say("[]", delay=HANG)
    pytest.importorskip("anthropic")  # its import is not what should run out of time
    report = dreamer.dream("--timeout", "5")
    assert report["errors"][0].startswith("synthesize: The dream timed out.")
    assert len(dreamer.pending) == 1
    del model.answers["synthesize"]
    assert dreamer.dream()["errors"] == []
    assert model.steps == ["consolidate", "queries", "synthesize", "synthesize"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_stored_answer_is_applied_to_the_facts_that_are_still_as_shown(dreamer, model, monkeypatch, edited):
    def crash(*arguments):
        raise ExtractorError("the power failed")

    script_merge(dreamer, model)
    with monkeypatch.context() as patch:
        patch.setattr(Operations, "take", crash)
        assert dreamer.dream()["errors"][0] == "consolidate: the power failed"
    if edited:
        dreamer.write(dreamer.learned.replace("[sends through] [Postmark]", "[sends through] [Mailgun]"))
    assert len(dreamer.dream()["operations"]) == (not edited)
    assert model.steps.count("consolidate") == 1


def test_a_dream_spends_a_quarter_of_the_cap_at_most_with_changed_facts_first(dreamer, model):
    dreamer.configure("daily_budget_usd = 0.60")
    dreamer.plant(*(f"service {number}/writes its logs to/bucket {number}" for number in range(400)))
    dreamer.plant(STAGING, on=1)
    model.server.worst_case = True
    codes = [dreamer.run("dream", "--force", "--as-of", day(1)).code for _ in range(3)]
    assert (codes[0], codes[-1]) == (0, 3)
    assert 0 < model.server.bill <= 150_000
    shown = shown_ids(model.asked[0][1])
    assert shown[0] == dreamer.id(STAGING)
    assert len(shown) < 400


@pytest.mark.parametrize(("most", "sizes", "failures"), [(25, [40, 20], 0), (5, [40, 20, 10], 1)])
def test_a_request_that_is_too_large_is_halved_down_to_ten_facts(dreamer, model, most, sizes, failures):
    dreamer.plant(*(f"service {number}/writes its logs to/bucket {number}" for number in range(40)))
    model.answers["consolidate"] = lambda text: Fault(413) if len(shown_ids(text)) > most else "[]"
    assert len(dreamer.dream("--force")["errors"]) == failures
    assert [len(shown_ids(text)) for step, text in model.asked if step == "consolidate"] == sizes


def test_the_same_dream_runs_through_litellm(dreamer, model):
    dreamer.configure('model = "ollama_chat/tiny"', f'api_base = "{model.server.url}"')
    script_merge(dreamer, model)
    report = dreamer.dream()
    assert (report["errors"], len(report["operations"]), report["spent_usd"]) == ([], 1, 0)


def test_with_the_embedded_model_the_local_judge_finds_merges_and_the_rest_is_spared(dreamer, local_judge):
    twins = TWINS[0], "invoice mailer/sends its mail through/Postmark"
    dreamer.plant(*twins, *OTHERS)
    dreamer.plant("deploy freeze/covers/every repository", on=1, until=day(5))
    weaken(dreamer)
    report = dreamer.dream("--force", on=100)
    assert [(each["kind"], each["facts"][0]) for each in report["operations"]] in (
        [("MERGE", dreamer.id(twin)), ("ARCHIVE", dreamer.id("freeze"))] for twin in twins
    )
    assert [*report["skipped"]] == ["consolidate", "synthesize", "prune"]


@pytest.mark.parametrize(
    "answer", ['["merge the first two"]', '{"operations": [null, "merge"]}', '[{"advice": "merge"}]']
)
def test_a_list_that_holds_no_operation_is_a_failure(dreamer, model, answer):
    script_merge(dreamer, model, wrap=lambda _: answer)
    (error,) = dreamer.dream()["errors"]
    assert error.startswith("consolidate: ") and "is not the JSON that was asked for" in error


def test_a_repeat_of_a_fact_that_was_merged_away_is_evidence_for_the_merged_one(dreamer, model):
    script_merge(dreamer, model)
    dreamer.dream()
    dreamer.run("review", "approve", "all")
    before = dreamer.learned
    report = dreamer.tell(TWINS[1], on=3)
    assert (report["facts"], report["repeats"]) == ([], 1)
    assert dreamer.learned == before
    assert dreamer.json("why", dreamer.id(MERGED))["evidence"][-1]["source"] == "day3:2"


def test_a_dream_that_is_stopped_as_it_writes_its_record_buys_no_step_again(dreamer, model, monkeypatch):
    script_merge(dreamer, model)
    with monkeypatch.context() as patch:
        patch.setattr(job, "write_log", lambda *_: signal.raise_signal(signal.SIGINT))
        assert dreamer.run("dream", "--force").code == 130
    asked = model.steps
    assert dreamer.run("dream", "--force").code == 0
    assert model.steps == asked


def test_an_excluded_agents_facts_are_in_no_request_also_after_its_transcript_is_deleted(dreamer, model):
    dreamer.tell("Quorvane relay/runs on/FreeBSD", "Quorvane ledger/is written in/OCaml")
    (dreamer.root / "sessions" / "day0.jsonl").unlink()
    dreamer.sql("DELETE FROM turns")
    dreamer.run("collect", "--date", day(0))
    dreamer.plant(*TWINS, STAGING)
    weaken(dreamer)
    dreamer.configure('exclude_agents = ["openclaw"]')
    model.asked.clear()
    dreamer.dream("--force", on=100)
    assert {"consolidate", "synthesize", "prune"} <= {step for step, _ in model.asked}
    assert "Quorvane" not in str(model.asked)
