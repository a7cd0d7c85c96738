import sys

import pytest

from tests.crash.launcher import Launcher
from tests.crash.scenes import Model
from tests.crash.trial import Trial
from tests.support.scripted_server import ScriptedServer


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs fork and Linux's capabilities")
    with Launcher(tmp_path_factory.mktemp("launcher")) as launcher:
        yield launcher


@pytest.fixture
def rehearse(launcher, tmp_path, monkeypatch, set_time, model_judge):
    """`rehearse(scene)` prepares its workspace and runs its command undisturbed."""
    model = Model()
    with ScriptedServer(model) as model.server:
        model.server.point(monkeypatch)
        yield lambda scene: Trial(scene, tmp_path, launcher, model, set_time)
