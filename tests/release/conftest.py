import pytest

from tests.release import busy_workspace
from tests.support.scripted_server import ScriptedServer


@pytest.fixture
def model(monkeypatch, set_time):
    set_time(busy_workspace.NOW)
    script = busy_workspace.Model()
    with ScriptedServer(script) as script.server:
        script.server.point(monkeypatch)
        yield script
