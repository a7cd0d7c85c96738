import pytest

from tests.memory.support import fact
from tests.sync.support import Machine, meet


@pytest.fixture
def desk(tmp_path):
    return Machine(tmp_path / "desk")


@pytest.fixture
def laptop(tmp_path):
    return Machine(tmp_path / "laptop")


@pytest.fixture
def known(desk, laptop):
    """Five facts that both machines have, by their subjects."""
    statements = ["api/listens on/port 8080", "key/is with/Mrs Quillon", "plotter/is in/room 214", "ci/runs on/Linux"]
    facts = [fact(each, on=10, line=line) for line, each in enumerate([*statements, "wiki/is at/docs.example"], 1)]
    desk.learn(*facts)
    meet(desk, laptop)
    return {each.subject: each for each in facts}
