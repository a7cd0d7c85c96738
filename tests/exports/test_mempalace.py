"""Tests marked `both` also run against the real `mempalace-mcp`, if that is on PATH."""

import json
import re
import shutil
import sys
import threading
import zlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from extractor.exports import mempalace_server
from tests.support.nights import DAY, Nights, fact, told

SUPPORT = Path(__file__).parent.parent / "support"
both = pytest.mark.parametrize("palace", ["stand-in", "real"], indirect=True)


class Embeddings(BaseHTTPRequestHandler):
    """A bag of words, so that MemPalace downloads no model."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        bags = [{zlib.crc32(word.encode()) % 384 for word in re.findall(r"\w+", text.lower())} for text in texts]
        data = [{"index": n, "embedding": [float(at in bag) for at in range(384)]} for n, bag in enumerate(bags)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *args):
        pass


@dataclass
class Palace:
    nights: Nights
    command: list[str]

    def learn(self, session, *ports, day=DAY):
        """Extracts `(service, port)` pairs."""
        self.nights.talk(session, [line for each in ports for line in told(*each)], day)
        facts = [
            fact(name, "listens on", f"port {port}", f"{session}:1-{2 * n + 3}") for n, (name, port) in enumerate(ports)
        ]
        path = self.nights.root / "facts.json"
        path.write_text(json.dumps({"facts": facts}))
        result = self.nights.run("extract", "--date", day, "--facts", path, "--format", "json")
        assert (result.code, len(result.json["facts"])) == (0, len(ports)), result.err
        return result

    def look(self, *subjects):
        """The drawers that its search finds, and the objects of these subjects' triples with whether each holds."""
        with mempalace_server.connect(self.command, 120) as call:
            found = call("search", query="listens on port", limit=20)["results"]
            graphs = [call("kg_query", entity=subject) for subject in subjects]
        triples = [(each["object"], each in graph["active_facts"]) for graph in graphs for each in graph["facts"]]
        return sorted(each["text"] for each in found), sorted(triples)


@pytest.fixture
def palace(request, nights, tmp_path, monkeypatch):
    command = [sys.executable, "-I", str(SUPPORT / "palace_server.py"), str(tmp_path / "palace.json")]
    if getattr(request, "param", None) == "real":
        command = [shutil.which("mempalace-mcp") or pytest.skip("not installed"), "--palace", str(tmp_path / "palace")]
        embeddings = HTTPServer(("127.0.0.1", 0), Embeddings)
        threading.Thread(target=embeddings.serve_forever, daemon=True).start()
        request.addfinalizer(embeddings.server_close)
        request.addfinalizer(embeddings.shutdown)
        monkeypatch.setenv("MEMPALACE_EMBEDDING_MODEL", "openai-compat")
        monkeypatch.setenv("MEMPALACE_EMBEDDING_API_URL", f"http://127.0.0.1:{embeddings.server_port}")
        monkeypatch.setenv("MEMPALACE_EMBEDDING_API_MODEL", "words")
        monkeypatch.setenv("ANONYMIZED_TELEMETRY", "False")
    nights.configure(f"mempalace = {json.dumps([sys.executable, '-I', str(SUPPORT / 'palace_relay.py'), *command])}")
    return Palace(nights, command)


def first_lines(drawers):
    return [text.partition("\n")[0] for text in drawers]


def write_by_hand(nights, *lines):
    path = nights.root / "memory" / "learned.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([f"## Learned — {DAY}", *lines, ""]), encoding="utf-8")
    return nights.json("review")


@both
def test_a_fact_is_filed_found_invalidated_and_deleted(nights, palace):
    report = palace.learn("a", ("staging API", 8080)).json
    id, source = report["facts"][0]["id"], report["facts"][0]["source"]
    assert report["degraded"] == []
    assert palace.look("staging API") == (
        [f"staging API listens on port 8080\nScope: main\nSource: {source}\nFact {id} of {DAY}"],
        [("port 8080", True)],
    )

    assert nights.json("undo")["degraded"] == []
    assert palace.look("staging API") == (
        [f"staging API listens on port 8080\nNo longer current. See `extractor why {id}`."],
        [("port 8080", False)],
    )

    palace.learn("b", ("mail relay", 2525))
    assert nights.json("forget", id, "--yes")["degraded"] == []
    drawers, _ = palace.look()
    assert first_lines(drawers) == ["mail relay listens on port 2525"]


@both
def test_killing_the_server_loses_nothing_and_files_nothing_twice(nights, palace, monkeypatch):
    monkeypatch.setenv("PALACE_FAULT", "kill add_drawer 2")
    result = palace.learn("a", ("amber api", 8000), ("coral queue", 8001), ("ivory cache", 8002))
    assert (result.code, result.json["degraded"], nights.ports) == (0, ["mempalace"], [8000, 8001, 8002])
    assert "warning: degraded: mempalace" in result.err

    monkeypatch.setenv("PALACE_FAULT", "kill kg_add 1")
    assert nights.json("review")["degraded"] == ["mempalace"]
    monkeypatch.delenv("PALACE_FAULT")
    assert nights.json("review")["degraded"] == []

    drawers, triples = palace.look("amber api", "coral queue", "ivory cache")
    assert (len(drawers), triples) == (3, [("port 8000", True), ("port 8001", True), ("port 8002", True)])


@both
def test_what_is_forgotten_while_it_is_down_goes_later_and_is_not_kept_here(nights, palace, monkeypatch):
    palace.learn("a", ("amber api", 8000))
    palace.learn("b", ("coral queue", 8001))
    monkeypatch.setenv("PALACE_FAULT", "kill add_drawer 1")  # a drawer whose id we never learn
    palace.learn("c", ("ivory cache", 8002))
    monkeypatch.setenv("PALACE_FAULT", "kill none 0")
    for words in ("amber api", "ivory cache"):
        assert nights.json("forget", words, "--yes")["degraded"] == ["mempalace"]
    assert not any(b"amber" in path.read_bytes() for path in (nights.root / ".extractor").glob("*.*"))

    monkeypatch.delenv("PALACE_FAULT")
    assert nights.json("review")["degraded"] == []
    drawers, triples = palace.look("amber api")
    assert (first_lines(drawers), triples) == (["coral queue listens on port 8001"], [("port 8000", False)])


@both
def test_a_superseded_fact_is_invalidated_until_that_is_undone(nights, palace):
    palace.learn("a", ("staging API", 8080))
    palace.learn("b", ("staging API", 8443), day="2026-04-16")
    assert palace.look("staging API")[1] == [("port 8080", False), ("port 8443", True)]
    nights.run("undo")
    drawers, triples = palace.look("staging API")
    assert triples == [("port 8080", False), ("port 8080", True), ("port 8443", False)]
    assert ["No longer current" in text for text in drawers] == [False, True]


@both
def test_names_and_long_values_are_made_to_fit(nights, palace):
    long = " ".join(f"step{number}" for number in range(160))
    line = f"[the release] [needs (→ CI/CD..):] [{long}] | confidence: 0.9 | source: [a:1] | scope: work/app"
    assert write_by_hand(nights, line)["degraded"] == []
    ((value, holds),) = palace.look("the release")[1]
    assert (len(value), value[:11], holds) == (128, "step0 step1", True)
    assert nights.json("forget", "the release", "--yes")["degraded"] == []
    with mempalace_server.connect(palace.command, 120) as call:
        assert call("kg_query", entity="the release")["active_facts"] == []


@both
def test_what_somebody_else_filed_is_neither_repeated_nor_deleted(nights, palace):
    theirs = ["amber api listens on port 8000", "coral queue listens on port 9999"]
    with mempalace_server.connect(palace.command, 120) as call:
        for text in theirs:
            call("add_drawer", wing="notes", room="ports", content=text)
    palace.learn("a", ("amber api", 8000), ("coral queue", 8001))
    expected = sorted([*theirs, "coral queue listens on port 8001"])
    assert first_lines(palace.look()[0]) == expected
    nights.run("forget", "amber api", "--yes")
    assert first_lines(palace.look()[0]) == expected


def test_a_triple_that_two_scopes_share_holds_while_either_does(nights, palace):
    lines = [f"[the API] [listens on] [port 80] | confidence: 0.9 | source: [{s}:1] | scope: {s}" for s in "ab"]
    write_by_hand(nights, *lines)
    write_by_hand(nights, lines[0])
    assert palace.look("the API")[1] == [("port 80", True)]
    write_by_hand(nights, lines[0].replace("port 80", "port 81"))
    assert palace.look("the API")[1] == [("port 80", False), ("port 81", True)]


def test_an_older_server_gets_the_root_wing(palace, monkeypatch, tmp_path):
    monkeypatch.setenv("PALACE_ONLY_ROOT", "1")
    palace.learn("a", ("amber api", 8000))
    assert [each["wing"] for each in json.loads((tmp_path / "palace.json").read_text())["drawers"].values()] == ["root"]


def test_a_refusal_in_the_payload_is_noticed_and_holds_up_no_other_fact(nights, palace, monkeypatch):
    monkeypatch.setenv("PALACE_REFUSES", "amber")
    assert "add_drawer: Embedding failed" in palace.learn("a", ("amber api", 8000), ("coral queue", 8001)).err
    assert len(palace.look()[0]) == 1
    monkeypatch.delenv("PALACE_REFUSES")
    nights.run("review")
    assert len(palace.look()[0]) == 2


def test_a_server_that_hangs_is_given_up_on(palace, monkeypatch):
    monkeypatch.setenv("PALACE_FAULT", "hang add_drawer 1")
    monkeypatch.setenv("EXTRACTOR_TIMEOUT_SECONDS", "2")
    result = palace.learn("a", ("amber api", 8000))
    assert (result.code, result.json["degraded"]) == (0, ["mempalace"])


def test_a_missing_server_is_named_and_an_idle_or_dry_run_starts_none(nights, palace, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_MEMPALACE", "./no-such-server")
    assert "degraded: mempalace (./no-such-server was not found. Install" in palace.learn("a", ("amber api", 8000)).err
    assert "degraded" not in nights.run("extract", "--dry-run").err
    monkeypatch.delenv("EXTRACTOR_MEMPALACE")
    assert "MemPalace: 1 fact brought up to date." in nights.run("review").err
    monkeypatch.setenv("PALACE_FAULT", "kill none 0")
    assert nights.json("review")["degraded"] == []


def test_the_job_of_an_hourly_scheduler_files_too(nights, palace, port_model, set_time):
    set_time("2026-04-15T03:03:00Z")
    nights.talk("a", told("staging API", 8080))
    assert nights.json("hook", "--nightly")["extraction"]["degraded"] == []
    assert palace.look("staging API")[1] == [("port 8080", True)]


def test_an_excluded_agents_fact_leaves_the_palace_and_can_return(nights, palace):
    palace.learn("a", ("staging API", 8080))
    settings = nights.root / "extractor.toml"
    before = settings.read_text()
    for line, drawers in ('exclude_agents = ["main"]', 0), ("", 1):
        settings.write_text(f"{before}\n{line}")
        nights.run("dream", "--no-model")
        assert len(palace.look()[0]) == drawers
