"""Workspaces in which a command has real work to do. Each function prepares one, and returns the command line."""

from tests.dream.support import STAGING, TWINS, ScriptedModel, archive_all, day, operation
from tests.support.judge import verdicts
from tests.support.nights import port_facts, told

USERS_TEXT = "A note of mine, which is no fact.\n[The wiki] [lives at] [wiki.example]\n"
SECRET = "Rowan Lane"


class Model(ScriptedModel):
    def __call__(self, text):
        return port_facts(text) if text.startswith("Transcript date") else super().__call__(text)


def first_extract(workspace, model):
    workspace.talk("one", told("staging API", 8080), day(1))
    return ["extract", "--date", day(1)]


def extract(workspace, model):
    """Two days, proposed and judged, and a cap with no room for more. An old fact is replaced, so a line changes."""
    workspace.configure("concurrency = 1", "daily_budget_usd = 0.125")
    _lived_in(workspace)
    workspace.talk("two", told("billing API", 7001), day(1))
    workspace.talk("three", ["user: The staging API listens on port 8443 now.", "assistant: Noted."], day(2))
    return ["extract", "--since", day(1), "--until", day(2)]


def night(workspace, model):
    """Plain `extract`, which goes on to a dream."""
    _lived_in(workspace)
    _script_a_merge(workspace, model)
    workspace.configure("concurrency = 1", "[dream]", "changed_facts = 1")
    workspace.talk("two", told("billing API", 7001), day(2))
    return ["extract"]


def batch(workspace, model):
    return [*extract(workspace, model), "--batch", "--wait"]


def dream(workspace, model):
    _lived_in(workspace)
    _script_a_merge(workspace, model)
    workspace.decay(2)
    workspace.sql("UPDATE standings SET standing = 0.2")
    model.answers["prune"] = archive_all
    return ["dream", "--force"]


def review(workspace, model):
    _lived_in(workspace)
    _script_a_merge(workspace, model)
    assert workspace.dream("--force")["errors"] == []
    return ["review", "approve", workspace.pending[0]["id"]]


def undo(workspace, model):
    _lived_in(workspace)
    workspace.tell("staging API/listens on/port 8443", on=1)
    return ["undo"]


def forget(workspace, model):
    _lived_in(workspace)
    workspace.tell(f"spare key/is kept at/12 {SECRET}", "billing API/listens on/port 7001", on=1)
    assert workspace.run("collect", "--date", day(1)).code == 0
    workspace.decay(2)
    return ["forget", workspace.id(SECRET), "--yes"]


def _lived_in(workspace):
    workspace.tell(STAGING)
    workspace.write(workspace.learned + USERS_TEXT)
    assert workspace.run("export").code == 0


def _script_a_merge(workspace, model):
    workspace.plant(*TWINS)
    merged = "invoice mailer/sends through/Postmark, which delivers its mail"
    model.answers["consolidate"] = {"operations": [operation("MERGE", [*map(workspace.id, TWINS)], merged)]}
    model.answers["judge"] = lambda text: verdicts(text, same=list) if "Postmark" in text else verdicts(text)


ALL = first_extract, extract, night, batch, dream, review, undo, forget
