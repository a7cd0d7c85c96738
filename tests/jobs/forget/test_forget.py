import os
import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from extractor.core import database, files
from extractor.core.workspace import Workspace
from extractor.memory import changes, store
from extractor.memory.markdown.layout import HEADER
from extractor.memory.memory import Memory
from tests.jobs.forget.conftest import ADDRESS, SAID
from tests.support.cli import spawn
from tests.support.nights import DAY, fact, told
from tests.support.transcripts import openclaw_records, write_jsonl, write_openclaw

LATER = "2026-04-20"
LINE = f"[Dana] [lives at] [{ADDRESS}] | confidence: 0.95 | source: [s1:2]"


def store_of(house):
    return closing(database.connect(Workspace.open(house.root)))


def test_no_file_of_ours_holds_a_forgotten_address_and_it_does_not_return(house, port_model):
    nights = house.nights
    nights.talk("s2", ["user: Where does my sister live?", f"memory: {LINE}", f"assistant: At {ADDRESS}."], LATER)
    nights.talk("s3", ["user: What do you know?", f"memory: {LINE}", "assistant: Several things."], LATER)
    port_model.script = lambda text: {"facts": [house.address, house.wiki] if "session s1" in text else []}
    assert len(nights.json("extract", "--since", DAY, "--until", LATER)["facts"]) == 2
    nights.run("dream", "--no-model", "--force", "--as-of", "2026-12-01")
    nights.run("metrics", "--html", house.root / ".extractor" / "metrics.html")
    clean_text = f"memory/.dreams/extraction-input/{DAY}.txt"
    for name in ("memory/learned.md", "memory/instincts.md", ".extractor/gap-map.md", clean_text):
        files.draft_name(house.root / name).write_text(ADDRESS[:-5])  # as a kill leaves it, cut off
    assert {".extractor/staleness-map.md", ".extractor/state.db", ".extractor/metrics.html"} < set(house.holding())

    with store_of(house):  # as a running server does, this keeps the write-ahead log from being deleted
        assert house.forget("Dana")["turns"] == ["s1:2", "s1:3", "s2:5"]
        assert house.holding() == []
        port_model.requests.clear()
        port_model.script = lambda text: {"facts": []}
        assert nights.run("extract", "--since", DAY, "--until", LATER, "--redo").code == 0
        assert house.holding() == []
    assert port_model.texts and "Quillfeather" not in "".join(port_model.texts)
    assert "Several things" in "".join(port_model.texts)
    assert list(house.facts) == ["wiki"]
    assert "port 7001" in (house.root / ".extractor" / "staleness-map.md").read_text()


def test_it_says_what_went_and_what_it_cannot_reach(house):
    id, transcript = house.learn(), (house.root / "sessions" / "s1.jsonl").read_bytes()
    assert house.nights.run("forget", id, "--yes").out == (
        f"Forgot 1 fact and 2 turns.\nFacts: {id}\nTurns: s1:2, s1:3\n"
        "The agent's own transcript is untouched, and so are your backups, exports, saved metrics pages and git "
        "history. This cannot be undone.\n"
    )
    assert (house.root / "sessions" / "s1.jsonl").read_bytes() == transcript
    assert (house.root / "memory/.dreams/extraction-input" / f"{DAY}.txt").read_text() == (
        "# session s1 (openclaw, main)\n[4] user: The wiki listens on port 7001.\n[5] assistant: Noted.\n"
    )
    assert house.nights.run("forget", id, "--yes").out.startswith("That was forgotten before")


@pytest.mark.parametrize("change", [{}, {"source": "s1:2-5"}, {"source": "wrong:2"}, {"confidence": 0.1}])
def test_a_host_agent_cannot_bring_it_back_even_as_a_rejection(house, change):
    house.forget(house.learn())
    report = house.give(house.address | change)
    assert (report["facts"], len(report["rejected"]), house.holding()) == ([], 1, [])


def test_copies_of_the_transcript_do_not_bring_it_back(house):
    house.forget(house.learn())
    header, *turns = openclaw_records("s1", SAID)
    write_jsonl(house.root / "sessions" / "fork.jsonl", [header | {"id": "fork"}, *turns])
    (house.root / "sessions" / "s1.jsonl").unlink()
    assert house.give(house.address | {"source": "fork:2"})["facts"] == []
    assert house.holding() == []


def test_days_not_yet_read_and_transcripts_named_only_by_a_flag_are_searched(house, tmp_path):
    words = ("--sessions", tmp_path / "elsewhere")
    lines = ["user: Send the parcel to 41 quillfeather lane.", "assistant: Sent.", "user: And?", f"memory: {LINE}"]
    write_openclaw(tmp_path / "elsewhere" / "s2.jsonl", "s2", [*lines, "assistant: Done."], f"{LATER}T09:00:00Z")
    house.nights.run("collect", "--date", DAY, *words)
    assert "s2:2" in house.forget(house.learn())["turns"]
    house.give(day=LATER, words=words)
    assert house.holding() == []


def test_an_adopted_fact_is_kept_out_by_its_citation_alone(house, tmp_path):
    shutil.move(house.root / "sessions", tmp_path / "away")
    (house.root / "memory").mkdir()
    (house.root / "memory" / "learned.md").write_text(f"## Learned — {DAY}\n{LINE.replace('s1:2', 's1:2-3')}\n")
    house.forget("Dana")
    shutil.move(tmp_path / "away", house.root / "sessions")
    assert [each["subject"] for each in house.give(house.address, house.wiki)["facts"]] == ["wiki"]
    assert house.holding() == []


def test_new_evidence_can_teach_it_again(house):
    house.forget(house.learn())
    house.nights.talk("s2", SAID, LATER)
    assert len(house.give(house.address | {"source": "s2:2"}, day=LATER)["facts"]) == 1


def test_a_fact_from_the_same_turn_keeps_only_its_own_part_of_the_quote(house):
    house.nights.talk("s1", [f"user: Dana lives at {ADDRESS}. It has a red door. The wiki listens on port 7001."])
    house.give(house.address, house.wiki | {"source": "s1:2"})
    house.forget("Dana")
    assert house.holding() == house.holding("red door") == []
    assert [(each["source"], each["quote"]) for each in house.facts["wiki"]["evidence"]] == [
        ("s1:2", "The wiki listens on port 7001. [forgotten]")
    ]
    assert house.nights.run("undo").code == 0
    assert house.facts == {}


def test_other_facts_and_the_users_prose_stay_and_are_named(house):
    id = house.learn()
    with (house.root / "memory" / "learned.md").open("a") as file:
        file.write(f"[parcels] [go to] [{ADDRESS}]\n\n# Notes\nDana says {ADDRESS} is lovely\n")
    result = house.forget(id)
    assert result["similar"] == [house.facts["parcels"]["id"]]
    lines = house.nights.learned.splitlines()
    assert [lines[number - 1][:9] for number in result["lines_left"]] == ["[parcels]", "Dana says"]


def test_no_undo_brings_it_back_and_the_log_has_one_entry_without_text(house):
    id = house.learn()
    learned = house.root / "memory" / "learned.md"
    learned.write_text(learned.read_text().replace(ADDRESS, "9 Marrowbone Row"))
    run = house.forget(id)["run"]
    with store_of(house) as db:
        assert [(each.action, each.before, each.after) for each in changes.history(db, id)] == [("forget", {}, None)]
        every_run = [run for (run,) in db.execute("SELECT id FROM runs ORDER BY rowid DESC")]
    assert house.nights.json("undo", run)["undone"] is None
    for each in every_run:
        house.nights.run("undo", each)
    assert house.holding() == house.holding("arrowbone") == []


@pytest.mark.parametrize("gone_by", ["undo", "deletion", "accident"])
def test_a_fact_that_has_left_the_file_can_be_forgotten(house, gone_by):
    house.learn()
    learned = house.root / "memory" / "learned.md"
    if gone_by == "undo":
        house.nights.run("undo")
    else:
        learned.write_text(learned.read_text().replace(f"{LINE}\n", "") if gone_by == "deletion" else "")
    assert len(house.forget("Dana")["forgotten"]) == 1
    house.nights.run("review", "approve", "all")
    assert house.holding() == []


def test_a_waiting_fact_leaves_the_review_queue(house):
    house.give(house.address | {"unsure": True})
    assert len(house.nights.json("review")["pending"]) == 1
    house.forget("Dana")
    assert (house.nights.json("review")["pending"], house.holding()) == ([], [])


def test_what_a_dream_made_from_it_goes_too_and_so_does_its_embedding(house):
    id = house.learn()
    with store_of(house) as db, Memory(Workspace.open(house.root), db).change("dream") as editor:
        address, quotes = store.get(db, id), store.evidence(db, id)
        editor.add(replace(address, id="pattern", subject="family", object="no distance", origin="synthesis"), quotes)
        merged = replace(address, id="merged", subject="the sister", object="Quillfeather", source="s1:2; s9:2")
        editor.propose("MERGE", "both say Quillfeather", {id: {"status": "archived"}}, [(merged, quotes)])
        db.execute("INSERT INTO fact_vectors SELECT NULL, number, '', 'quillfeather' FROM facts WHERE id = ?", (id,))
    assert house.forget(id)["forgotten"] == [id, "pattern", "merged"]
    assert (list(house.facts), house.holding()) == (["wiki"], [])


def test_a_rule_leaves_instincts(house):
    (house.root / "memory").mkdir()
    (house.root / "memory" / "learned.md").write_text(f"[agent] [never mentions] [{ADDRESS}] | rule: yes\n")
    house.nights.run("status")
    assert "memory/instincts.md" in house.holding()
    house.forget("mentions")
    assert house.holding() == []


def test_what_it_replaced_stays_out_of_date_until_that_run_is_undone(house):
    house.learn()
    house.nights.talk("s2", told("wiki", 7002), LATER)
    house.forget(house.give(fact("wiki", "listens on", "port 7002", "s2:2"), day=LATER)["facts"][0]["id"])
    assert (house.facts["wiki"]["status"], house.facts["wiki"]["superseded_by"]) == ("superseded", None)
    house.nights.run("undo")
    assert house.facts["wiki"]["status"] == "active"


def test_a_session_goes_whole_with_what_it_says_later(house):
    house.learn()
    recalling = ["user: Where?", f"memory: {LINE}", f"assistant: At {ADDRESS}."]
    house.nights.talk("s2", told("mail relay", 2525) + recalling, LATER)
    house.give(fact("mail relay", "listens on", "port 2525", "s2:2"), day=LATER)
    result = house.forget("--session", "s1")
    assert (len(result["forgotten"]), result["turns"]) == (2, ["s1:2", "s1:3", "s1:4", "s1:5", "s2:7"])
    house.nights.talk("s1", SAID + told("wiki", 7001) + SAID)
    assert house.give(house.address, house.wiki)["facts"] == []
    assert (list(house.facts), house.holding(), house.holding("wiki listens")) == (["mail relay"], [], [])


def test_forgetting_a_fork_spares_the_session_that_it_came_from(house):
    turns = openclaw_records("s1", SAID)[1:]
    own = openclaw_records("fork", told("mail relay", 2525), f"{DAY}T12:00:00Z")
    write_jsonl(house.root / "sessions" / "fork.jsonl", [own[0], *turns, *own[1:]])
    house.learn()
    assert house.forget("--session", "fork")["turns"] == ["fork:4", "fork:5"]
    assert (list(house.facts), house.holding("mail relay")) == (["Dana", "wiki"], [])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "Name one thing"),
        (["Dana", "--session", "s1"], "Name one thing"),
        (["zebra", "--yes"], "No fact"),
        (["--session", "s9", "--yes"], "no session 's9'"),
        (["--session", "", "--yes"], "no session ''"),
        (["Dana"], "Add --yes"),
    ],
)
def test_a_wrong_call_erases_nothing(house, words, complaint):
    house.learn()
    result = house.nights.run("forget", *words, "--format", "json")
    assert (result.code, result.json["forgotten"], list(house.facts)) == (2, [], ["Dana", "wiki"])
    assert complaint in result.err


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "left"), [("y", ["wiki"]), ("", ["Dana", "wiki"])])
def test_on_a_terminal_it_shows_the_fact_and_asks(house, answer, left):
    id = house.learn()
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    _, asked = spawn("forget", "Dana", "--workspace", house.root, stdin=theirs).communicate()
    os.close(ours), os.close(theirs)
    assert asked == (
        f"This erases 1 fact and 2 turns for good.\n  {id}  Dana lives at {ADDRESS} (active)\n"
        "Turns: s1:2, s1:3\nForget? [y/N] "
    )
    assert list(house.facts) == left


@pytest.mark.parametrize("what", [["Dana"], ["--session", "s1"]])
def test_a_short_answer_from_the_recalled_fact_goes_too(house, what):
    house.learn()
    asked = ["user: Which street is my sister on?", f"memory: {LINE}", "assistant: Found it."]
    house.nights.talk("s2", [*asked, "assistant: Quillfeather.", "user: Fine.", "assistant: Mind the lane."], LATER)
    house.nights.run("collect", "--date", LATER)
    assert [turn for turn in house.forget(*what)["turns"] if turn.startswith("s2")] == ["s2:6"]
    assert house.holding() == []


def test_forgetting_the_last_fact_leaves_the_file(house):
    house.give(house.address)
    house.forget("Dana")
    assert house.nights.learned.splitlines() == list(HEADER)


def test_why_says_that_an_id_was_forgotten(house):
    id = house.learn()
    run = house.forget(id)["run"]
    result = house.nights.run("why", id)
    assert (result.code, result.err) == (2, f"error: {id} was forgotten in run {run}, so nothing is left of it.\n")


def test_a_replaced_learned_file_in_utf_16_does_not_keep_it(house):
    id, learned = house.learn(), house.root / "memory" / "learned.md"
    learned.write_text(learned.read_text(encoding="utf-8"), encoding="utf-16")
    house.nights.talk("s2", told("mail relay", 2525))
    house.give(fact("mail relay", "listens on", "port 2525", "s2:2"))
    in_utf_16 = "uillfeath".encode("utf-16-le").decode()
    assert len(house.holding(in_utf_16)) > 2
    house.forget(id)
    assert house.holding(in_utf_16) == []


@pytest.mark.parametrize(("encoding", "gap"), [("utf-16", " "), ("utf-8", "\n")], ids=["UTF-16", "wrapped"])
def test_a_version_that_an_editor_saved_too_late_loses_the_fact_and_keeps_the_rest(house, encoding, gap):
    id = house.learn()
    aside = house.root / ".extractor/learned-1-0-0.md"
    line = f"[Dana] [lives at] [{ADDRESS}] | confidence: 0.95".replace(" ", gap)
    aside.write_text(f"{line}\n[Eve] [likes] [tea]\n", encoding)
    house.forget(id)
    assert aside.read_text(encoding) == "[Eve] [likes] [tea]\n"
