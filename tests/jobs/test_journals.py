import json
import re

import pytest

from extractor.collect.journals import reader
from extractor.jobs import journal_queue
from tests.support.cli import spawn
from tests.support.journals import LESSON, padded, port_facts, substance, write_journal
from tests.support.nights import DAY, fact, told
from tests.support.scripted_server import Say, ScriptedServer

SERVICES = [
    f"{colour} {thing}"
    for colour in ("amber", "coral", "ivory", "olive")
    for thing in ("api", "queue", "cache", "proxy", "mailer")
]


@pytest.fixture(autouse=True)
def model(nights, monkeypatch, set_time):
    (nights.root / "extractor.toml").write_text(
        'sessions = ["sessions", "commons/journals"]\n[dream]\nchanged_facts = 999\nquiet_days = 999'
    )
    set_time("2026-04-15T03:00:00Z")
    with ScriptedServer(port_facts) as server:
        server.point(monkeypatch)
        yield server


def own_journal(nights, report):
    (path,) = nights.root.glob(f"commons/journals/ocas-lucid/????-??-??/{report['run']}.json")
    return json.loads(path.read_text())


def sent(model):
    return re.findall(r"^# session (\S+)", "\n".join(model.texts), re.MULTILINE)


def test_the_first_run_takes_all_substance_and_pays_for_no_scan(nights, model, monkeypatch):
    routine = {"journal_type": "Action", "entities_observed": ["forge"], "lessons_extracted": 2}
    for number in range(2000):
        write_journal(nights.root, f"forge/journal-scan-{number}", routine | {"summary": padded("No new lessons.")})
    for number, service in enumerate(SERVICES):
        write_journal(nights.root, f"taste/r{number}", substance(service, 8000 + number), f"2026-03-{number + 1:02}")

    report = nights.json("extract")

    assert (report["errors"], nights.ports) == ([], list(range(8000, 8020)))
    assert len(sent(model)) == 20
    assert {each["confidence"] for each in report["facts"]} == {0.89}
    assert report["facts"][0]["source"] == "ocas-taste-2026-03-01-r0:3"
    assert own_journal(nights, report)["metrics"] == {
        "scan_count": 2020,
        "file_count": 20,
        "recirculate_count": 0,
        "skip_count": 2000,
        "unreadable_count": 0,
        "facts_written": 20,
    }
    monkeypatch.setattr(reader, "read_journal", lambda path: pytest.fail(f"{path} was read again"))
    assert own_journal(nights, nights.json("extract"))["metrics"]["scan_count"] == 0
    assert len(sent(model)) == 20


def test_a_run_takes_a_batch_by_priority_and_leaves_old_conversations_alone(nights, model, monkeypatch):
    monkeypatch.setattr(journal_queue, "_IN_A_RUN", 2)
    names = ["forge/journal-scan-1", "sands/a", "custodian/a", "vesper/a", "mentor/a"]
    for number, name in enumerate(names):
        write_journal(nights.root, name, substance(SERVICES[number], 8000 + number), "2026-03-02")
    nights.talk("old", told("old api", 9999), "2026-03-02")

    assert "A run takes 2 journals. The next goes on with 3 more." in nights.json("extract")["notes"]
    assert nights.ports == [8003, 8004]
    nights.run("extract")
    nights.run("extract")
    assert sent(model) == [f"ocas-{name.replace('/', '-2026-03-02-')}" for name in reversed(names)]


def test_catching_up_takes_fewer_and_a_date_takes_only_its_own(nights, monkeypatch, set_time):
    monkeypatch.setattr(journal_queue, "_WHEN_CATCHING_UP", 1)
    for number, day in enumerate([DAY, "2026-03-02", "2026-03-03"]):
        write_journal(nights.root, "mentor/a", substance(SERVICES[number], 8000 + number), day)
    nights.run("extract", "--date", DAY)
    assert nights.ports == [8000]
    set_time("2026-04-30T03:00:00Z")
    nights.run("extract")
    assert nights.ports == [8000, 8001]


def test_a_run_killed_half_way_resumes_at_the_next_journal(nights, model, monkeypatch):
    for number in range(4):
        write_journal(nights.root, "mentor/a", substance(SERVICES[number], 8000 + number), f"2026-03-0{number + 1}")
    nights.talk("old", told("old api", 9999), "2026-03-04")
    monkeypatch.setenv("EXTRACTOR_CONCURRENCY", "1")
    model.script = lambda text: Say(delay=60) if len(model.requests) == 2 else port_facts(text)
    with spawn("extract", "--workspace", nights.root) as process:
        model.wait_for(3)
        process.kill()
    model.resume()

    report = nights.json("extract")

    assert nights.ports == [8000, 8001, 8002, 8003]
    assert [session[-4:] for session in sent(model)] == ["01-a", "02-a", "03-a", "03-a", "04-a"]
    assert own_journal(nights, report)["metrics"]["file_count"] == 4


def maybe(service, port, **more):
    return {"summary": padded(f"The {service} listens on port {port}. We decided on it."), **more}


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (maybe("amber api", 8000), "Somebody asked which port the amber api uses."),
        (
            {"summary": "The amber api listens on port 8000. A login failed.", "entities_observed": ["Amber API"]},
            "Pinged the amber API.",
        ),
    ],
)
def test_a_topic_that_comes_back_three_times_is_taken_after_all(nights, set_time, first, later):
    write_journal(nights.root, "praxis/first", first)
    write_journal(nights.root, "praxis/other", maybe("coral queue", 8001))
    for run in "ab":
        write_journal(nights.root, f"spot/{run}", {"summary": later}, "2026-04-15")
    write_journal(nights.root, "spot/sweep-1", {"summary": later}, "2026-04-15")
    assert own_journal(nights, nights.json("extract"))["metrics"]["recirculate_count"] == 2
    set_time("2026-04-24T03:00:00Z")
    nights.run("extract")
    assert nights.ports == []

    write_journal(nights.root, "spot/c", {"summary": later}, "2026-04-23")
    report = nights.json("extract")

    assert nights.ports == [8000]
    events = own_journal(nights, report)["re_emergence_events"]
    assert events == [{"journal": "ocas-praxis-2026-04-14-first", "later_journals": 3}]


def test_a_recirculating_journal_is_dropped_after_three_looks(nights, set_time):
    write_journal(nights.root, "praxis/first", maybe("amber api", 8000))
    dropped = []
    for day in ("04-15", "04-22", "04-23", "04-29", "05-06"):
        set_time(f"2026-{day}T03:00:00Z")
        dropped.append(own_journal(nights, nights.json("extract"))["metrics"]["skip_count"])
    assert dropped == [0, 0, 0, 0, 1]
    assert nights.ports == []


def test_a_doubtful_fact_is_taken_in_the_third_session_that_states_it(nights):
    write_journal(nights.root, "spot/none", {})
    for session in "abc":
        nights.talk(session, told("amber api", 8000) + told("coral queue", 8001))
    path, outcomes = nights.root / "facts.json", []
    for session in "aabc":
        doubted = [fact("amber api", "listens on", f"port {n}", f"{session}:2", confidence=0.4) for n in (8000, 1234)]
        path.write_text(json.dumps({"facts": doubted}))
        report = nights.json("extract", "--date", DAY, "--facts", path)
        outcomes.append(
            ([each["confidence"] for each in report["facts"]], [each["gate"] for each in report["rejected"]])
        )
    assert outcomes == [([], ["confidence"] * 2)] * 3 + [([0.5], ["confidence"])]


def test_the_runs_own_journal_has_a_signal_for_each_entity_and_counts_the_broken(nights):
    entities = [{"name": "Lisbon", "type": "Place"}]
    write_journal(nights.root, "spot/a", {"summary": LESSON, "entities_observed": entities}, "2026-04-13")
    write_journal(nights.root, "spot/b", {"summary": "Seen.", "entities_observed": entities})
    broken = write_journal(nights.root, "spot/c", "Killed")

    result = nights.run("extract", "--format", "json")

    journal = own_journal(nights, result.json)
    assert (result.code, journal["journal_spec_version"], journal["journal_type"]) == (0, "1.3", "Action")
    assert [(each["payload"]["type"], each["payload"]["data"]["name"]) for each in journal["signals"]] == [
        ("Place", "Lisbon")
    ]
    assert f"Skipped 1 journal beyond repair or over 1 MiB, such as {broken}." in result.err


def test_dry_run_early_rem_and_forget_work_as_for_conversations(nights, model):
    write_journal(nights.root, "mentor/a", substance("amber api", 8000))
    before = set(nights.root.rglob("*"))
    assert "[3] assistant: The amber api listens on port 8000." in nights.run("extract", "--dry-run").out
    assert set(nights.root.rglob("*")) == before

    nights.run("extract", "--date", DAY)
    assert nights.json("dream", "--force", "--dry-run")["mode"] == "early-rem"

    assert nights.run("forget", "amber api", "--yes").code == 0
    nights.run("extract", "--date", DAY, "--redo")
    kept = [path for folder in ("memory", ".extractor") for path in (nights.root / folder).rglob("*") if path.is_file()]
    assert [path for path in kept if b"port 8000" in path.read_bytes()] == []
    assert len(sent(model)) == 1
