"""A workspace whose facts come from real transcripts, and a model that is scripted step by step."""

import json
import re
import shlex
from contextlib import closing
from datetime import date, datetime, timedelta

from extractor.core import database, runs
from extractor.core.records import Evidence, Fact
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.memory import Memory
from extractor.memory.standings import standings
from tests.support import cli
from tests.support.judge import is_for_the_judge, verdicts
from tests.support.nights import Nights, fact

STAGING = "staging API/listens on/port 8080"
TWINS = "invoice mailer/sends through/Postmark", "Postmark/delivers/the mail of the invoice mailer"
OTHERS = "billing service/stores its data in/PostgreSQL", "search service/stores its data in/PostgreSQL"


def day(number):
    """Day 0 is the first day of talk."""
    return date(2026, 4, 14) + timedelta(days=number)


class Dreamer(Nights):
    def configure(self, *lines):
        """Three changed facts open the activity gate, unless a test says otherwise."""
        table = [] if any("[dream]" in line for line in lines) else ["[dream]"]
        gate = [] if any("changed_facts" in line for line in lines) else ["changed_facts = 3"]
        super().configure(*lines, *table, *gate)

    def tell(self, *statements, on=0, session=None, **more):
        """The user says each "subject/predicate/object", and it is extracted through the checks."""
        session = session or f"day{on}"
        triples = [each.split("/") for each in statements]
        self.talk(session, [f"user: The {' '.join(triple)}." for triple in triples], day(on))
        facts = [fact(*triple, f"{session}:{line}", **more) for line, triple in enumerate(triples, 2)]
        (self.root / "facts.json").write_text(json.dumps({"facts": facts}))
        report = self.json("extract", "--date", day(on), "--facts", self.root / "facts.json")
        assert (report["errors"], report["rejected"]) == ([], [])
        return report

    def plant(self, *statements, on=0, session="planted", **fields):
        """Facts with evidence that go straight into the store, where extraction would fold or replace them."""
        workspace = Workspace.open(self.root)
        with (
            closing(database.connect(workspace)) as db,
            Memory(workspace, db).change(runs.start(db, "extract")) as editor,
        ):
            for line, triple in enumerate((each.split("/") for each in statements), 1):
                source = f"{session}{on}:{line}"
                made = Fact(store.fact_id("main", *triple, source), *triple, day(on), day(on), 0.9, source, **fields)
                at = datetime.fromisoformat(f"{day(on)}T09:00:00Z")
                editor.add(made, [Evidence(source, source, "user", at, f"The {made.statement}.")])

    def dream(self, *words, on=1):
        return self.json("dream", "--as-of", day(on), *words)

    def decay(self, *days):
        return [self.dream("--no-model", "--force", on=on) for on in days][-1]

    def write(self, text):
        (self.root / "memory").mkdir(exist_ok=True)
        (self.root / "memory" / "learned.md").write_text(text, encoding="utf-8")

    def sql(self, query, *values):
        with closing(database.connect(Workspace.open(self.root))) as db:
            return [tuple(row) for row in db.execute(query, values)]

    def id(self, words):
        query = "SELECT id FROM facts WHERE instr(subject || ' ' || predicate || ' ' || object, ?) ORDER BY number"
        return self.sql(query, words.replace("/", " "))[0][0]

    def rating(self, words):
        with closing(database.connect(Workspace.open(self.root))) as db:
            return standings(db)[self.id(words)]

    def use(self, words, on):
        self.sql("INSERT INTO recalls VALUES (?, 'cited', ?, ?, 1)", self.id(words), on, f"{day(on)}T10:00:00+00:00")

    def private(self, name):
        return (self.root / ".extractor" / name).read_text(encoding="utf-8")

    def act_on_findings(self):
        actions = re.findall(r"\*\*Action\*\*: `extractor (.+)`", self.private("gap-map.md"))
        assert actions
        for action in actions:
            assert cli.run(*shlex.split(action)).code == 0

    @property
    def pending(self):
        return self.json("review")["pending"]

    @property
    def lines(self):
        return [line for line in self.learned.splitlines() if line.startswith("[")]


class ScriptedModel:
    """Set `answers[step]` to a reply, or to a function of the request's text."""

    def __init__(self):
        self.answers = {}
        self.asked = []  # (step, text)

    def __call__(self, text):
        step = _step_of(text)
        self.asked.append((step, text))
        reply = self.answers.get(step, verdicts if step == "judge" else "[]")
        return reply(text) if callable(reply) else reply

    @property
    def steps(self):
        return [step for step, _ in self.asked]

    def text(self, step):
        return [text for asked, text in self.asked if asked == step][-1]


def _step_of(text):
    if is_for_the_judge(text):
        return "judge"
    if text.startswith("Mode: "):
        return "queries"
    if text.startswith("Today is "):
        return "prune"
    return "synthesize" if text.startswith("Tonight") else "consolidate"


def operation(kind, ids, text="//"):
    return {
        "kind": kind,
        "ids": ids,
        **dict(zip(("subject", "predicate", "object"), text.split("/"), strict=True)),
        "reason": "scripted",
    }


def shown_ids(text):
    return re.findall(r"^([0-9a-f]{12}) \|", text, re.MULTILINE)


def archive_all(text):
    return {"verdicts": [{"id": id, "verdict": "ARCHIVE", "with": "", "reason": "old"} for id in shown_ids(text)]}
