import os
from contextlib import ExitStack
from unittest import mock

import pytest

from extractor.budget.ledger import Ledger
from extractor.core.workspace import Workspace
from extractor.llm import batch, pacing
from extractor.llm.ask import Client
from extractor.llm.choice import choose_model
from tests.support.scripted_server import ScriptedServer


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(batch, "FIRST_POLL_SECONDS", 0.001)


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer() as running:
        running.point(monkeypatch)
        yield running


@pytest.fixture
def ledger(db, workspace):
    return Ledger(db, workspace.settings)


@pytest.fixture
def open_client(workspace, db, server):
    """`open_client(model, **settings)` is a client of the scripted server. Any model costs what that charges."""
    with ExitStack() as stack, mock.patch.dict(os.environ):

        def open_client(model="claude-sonnet-5-6", *, limit=None, **settings):
            if not model.startswith("ollama"):
                settings.setdefault("prices", {model: {"input": 2, "output": 10}})
            configured = Workspace.open(workspace.root, model=model, **{"api_base": server.url} | settings)
            client = Client(configured, choose_model(configured, db), "run", limit=limit)
            stack.callback(client.__exit__, None, KeyboardInterrupt(), None)
            return client

        yield open_client
