import json
import math

import pytest

from extractor.budget.prices import Usage
from extractor.llm.ask import Client
from extractor.llm.choice import describe
from extractor.llm.protocol import Reply
from extractor.llm.providers import embedded
from extractor.propose.local.recipe import propose_locally


class ScriptedModel:
    """Stands in for the model, so that a test can say what it believes and how it words things."""

    def __init__(self):
        self.labels = {}  # words in a sentence -> shares; anything else is a sure "setting"
        self.wordings = {}  # words in a sentence -> "subject | predicate | object"; anything else is garbled
        self.failure = None
        self.requests = []

    def send(self, request):
        self.requests.append(request)
        if self.failure:
            raise self.failure
        if labels := request.options.get("labels"):
            shares = next((each for words, each in self.labels.items() if words in request.text), {"setting": 1.0})
            text = json.dumps({label: shares.get(label, 0.0) for label in labels})
        else:
            text = next((each for words, each in self.wordings.items() if words in request.text), "It | is | so")
        return Reply(text, "complete", Usage(1, 1))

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
