"""A workspace with one of everything that a release stores. It needs the scripted `Model`, and a clock at `NOW`."""

import re
from unittest.mock import patch

from extractor.jobs.checking import Checking
from tests.dream.support import TWINS, Dreamer, ScriptedModel, day, operation
from tests.support import journals, transcripts
from tests.support.nights import port_facts, told

NOW = "2026-04-18T03:03:00Z"
SETTINGS = 'sessions = ["sessions", "commons/journals"]\ndaily_budget_usd = {}\n'
FORGOTTEN = "Rowan Lane"


class Model(ScriptedModel):
    def __call__(self, text):
        if not re.search(r"^# session", text, re.MULTILINE):
            return super().__call__(text)
        return {"facts": [fact for role in ("user", "guest", "assistant") for fact in port_facts(text, role)["facts"]]}


def make(root, model):
    workspace = Dreamer(root)
    _set_cap(workspace, 2)
    _talk_in_every_format(workspace)
    _succeed(workspace, "extract", "--date", day(0))
    _edit_by_hand(workspace)
    workspace.tell(f"spare key/is kept at/12 {FORGOTTEN}", session="keys")
    _succeed(workspace, "forget", workspace.id(FORGOTTEN), "--yes")
    _propose_a_merge(workspace, model)
    workspace.talk("moved", told("staging API", 8443), day(1))
    _succeed(workspace, "extract", "--date", day(1))
    _succeed(workspace, "recall", "staging")
    _leave_work_unfinished(workspace)
    (root / "facts.json").unlink()
    return workspace


def _talk_in_every_format(workspace):
    folder = workspace.root / "sessions"
    workspace.talk("openclaw", [*told("staging API", 8080), *told("old cache", 6379)])
    workspace.talk("group", ["user: Welcome.", "guest: The demo site listens on port 3000.", "assistant: Noted."])
    transcripts.write_openclaw_store(folder / "main/agent/openclaw-agent.sqlite", "stored", told("mail relay", 2525))
    transcripts.write_claude_code(folder / "claude.jsonl", "claude", told("image worker", 7100))
    transcripts.write_codex(folder / "rollout-codex.jsonl", "codex", told("report builder", 7200))
    transcripts.write_plain(folder / "plain.jsonl", told("status page", 7300))
    journals.write_journal(workspace.root, "sands/run1", journals.substance("calendar sync", 7400))


def _edit_by_hand(workspace):
    kept = [line for line in workspace.learned.splitlines(keepends=True) if "old cache" not in line]
    workspace.write("".join(kept) + "A note of mine.\n[The wiki] [lives at] [wiki.example] | mine: yes\n")


def _propose_a_merge(workspace, model):
    workspace.plant(*TWINS)
    merged = "invoice mailer/sends through/Postmark, which delivers its mail"
    model.answers["consolidate"] = {"operations": [operation("MERGE", [*map(workspace.id, TWINS)], merged)]}
    _succeed(workspace, "dream", "--force")


def _leave_work_unfinished(workspace):
    """Turns that the cap deferred, and an answer that was paid for and not applied."""
    workspace.talk("deferred", told("billing API", 7001), day(2))
    _set_cap(workspace, 0)
    assert workspace.run("extract", "--date", day(2)).code == 3
    _set_cap(workspace, 2)
    workspace.talk("paid", told("search API", 7002), day(3))
    with patch.object(Checking, "take", side_effect=KeyboardInterrupt):
        assert workspace.run("extract", "--date", day(3)).code == 130


def _set_cap(workspace, dollars):
    (workspace.root / "extractor.toml").write_text(SETTINGS.format(dollars))


def _succeed(workspace, *words):
    result = workspace.run(*words)
    assert result.code == 0, result.err
