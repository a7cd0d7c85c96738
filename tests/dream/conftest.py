import pytest

from tests.dream.support import Dreamer, ScriptedModel
from tests.support.scripted_server import ScriptedServer


@pytest.fixture
def model(monkeypatch):
    """Stands in for Sonnet, and proposes nothing until a test scripts a step."""
    script = ScriptedModel()
    with ScriptedServer(script) as script.server:
        script.server.point(monkeypatch)
        yield script


@pytest.fixture
def dreamer(tmp_path):
    return Dreamer(tmp_path / "dreams")
