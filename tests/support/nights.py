"""A workspace with transcripts, and a scripted model that states the ports that it is told of."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.support.cli import run
from tests.support.transcripts import write_openclaw

DAY = "2026-04-14"


def port_facts(text, role="user"):
    session_or_port = rf"(?m)^# session (\S+)|^\[(\d+)\] {role}: The (.+?) listens on (port \d+)"
    session, facts = None, []
    for heading, line, subject, port in re.findall(session_or_port, text):
        session = heading or session
        if line:
            facts.append(fact(subject, "listens on", port, f"{session}:{line}"))
    return {"facts": facts}


def fact(subject, predicate, object, source, **more):
    return {"subject": subject, "predicate": predicate, "object": object, "confidence": 0.95, "source": source, **more}


def told(service, port):
    return [f"user: The {service} listens on port {port}.", "assistant: Noted."]


@dataclass
class Nights:
    root: Path

    def __post_init__(self):
        (self.root / "sessions").mkdir(parents=True)
        self.configure()

    def configure(self, *lines):
        (self.root / "extractor.toml").write_text("\n".join(['sessions = ["sessions"]', *lines]))

    def talk(self, session, lines, day=DAY):
        return write_openclaw(self.root / "sessions" / f"{session}.jsonl", session, lines, f"{day}T09:00:00Z")

    def run(self, command, *words):
        return run(command, *words, "--workspace", self.root)

    def json(self, command, *words):
        return self.run(command, *words, "--format", "json").json

    @property
    def learned(self):
        path = self.root / "memory" / "learned.md"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @property
    def ports(self):
        return sorted(int(port) for port in re.findall(r"\[port (\d+)\]", self.learned))
