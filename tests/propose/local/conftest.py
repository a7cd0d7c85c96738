import math

import pytest

from extractor.budget.prices import Usage
from extractor.llm.ask import Client
from extractor.llm.choice import describe
from extractor.llm.protocol import Reply
from extractor.llm.providers import embedded
from extractor.propose.local.recipe import propose_locally


class ScriptedModel:
    """Stands in for the language model, so that a test can say how it words things."""

    def __init__(self):
        self.notes = {}  # words in the last line -> its note; anything else is garbled
        self.failure = None
        self.requests = []

    def send(self, request):
        self.requests.append(request)
        if self.failure:
            raise self.failure
        last_line = request.text.rpartition("\n")[2]
        note = next((each for words, each in self.notes.items() if words in last_line), "Hmm.")
        return Reply(f"About: something\n{note}", "complete", Usage(1, 1))

    def close(self):
        pass


@pytest.fixture
def model(monkeypatch):
    scripted = ScriptedModel()
    monkeypatch.setattr(embedded, "EmbeddedBackend", lambda name: scripted)
    return scripted


@pytest.fixture
def propose(workspace, db, model):
    def run(turns, context=(), deadline=math.inf):
        with Client(workspace, describe("local", workspace.settings, "named"), "run") as client:
            return list(propose_locally(client, turns, context, deadline))

    return run
