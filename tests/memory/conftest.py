import logging

import pytest

from extractor.memory.memory import Memory


@pytest.fixture
def memory(workspace, db):
    return Memory(workspace, db)


@pytest.fixture
def messages(caplog, monkeypatch):
    """What the memory logs, wherever an earlier command line has sent the log."""
    logger = logging.getLogger("extractor")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)
    with caplog.at_level(logging.INFO, "extractor"):
        yield caplog
