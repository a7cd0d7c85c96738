import gc
import os
import signal
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import settings

from extractor.core import clock, database
from extractor.core.workspace import Workspace
from extractor.verify import entailment
from tests.support.nights import Nights, port_facts
from tests.support.scripted_server import ScriptedServer

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")

# Downloads outlive the scratch home, so that each model is fetched once.
_DOWNLOADS = Path(__file__).parent.parent / ".test_cache"
_KEPT = {
    "HF_HOME": os.environ.get("HF_HOME", str(_DOWNLOADS / "huggingface")),
    "EXTRACTOR_CACHE_DIR": os.environ.get("EXTRACTOR_CACHE_DIR", str(_DOWNLOADS / "models")),
}
os.environ.update(_KEPT)
_PERSONAL = (
    "EXTRACTOR_", "OPENCLAW_", "ANTHROPIC_", "OPENAI_", "OLLAMA_", "CLAUDE", "CODEX_", "PI_", "XDG_",
    "GEMINI_", "QWEN_", "COPILOT_", "CURSOR_", "OPENCODE_", "HERMES_", "CLINE_", "GOOSE_",
)  # fmt: skip
_RAM_DISK = "/dev/shm"
_ROOM_NEEDED = 4 << 30

# Without bytecode, each process that a test starts would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests press Ctrl-C, which a shell's background jobs ignore


def pytest_addoption(parser):
    parser.addoption("--every-step", action="store_true", help="run the whole crash matrix, and not a sample of it")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Scratch files live in memory, where a sync costs nothing. `--basetemp DIR` keeps them, on a real disk."""
    if not config.option.basetemp and _can_use_the_ram_disk():
        scratch = tempfile.TemporaryDirectory(prefix="pytest-", dir=_RAM_DISK, ignore_cleanup_errors=True)
        config.option.basetemp = scratch.name
        config.add_cleanup(scratch.cleanup)


def _can_use_the_ram_disk():
    if not os.access(_RAM_DISK, os.W_OK):
        return False
    disk = os.statvfs(_RAM_DISK)
    return disk.f_bavail * disk.f_frsize >= _ROOM_NEEDED and not disk.f_flag & os.ST_NOEXEC


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "local_judge" in item.fixturenames:
            item.add_marker("models")
        if item.path.name in ("test_fuzz.py", "test_sequences.py"):
            item.add_marker("slow")


def pytest_collection_finish(session):
    gc.freeze()  # what is imported stays to the end, so the garbage collector need not walk it
    if not any(item.get_closest_marker("models") for item in session.items):
        # Each HTTP client would take 35 ms to load the certificates, and only a download needs them.
        os.environ.pop("SSL_CERT_FILE", None)
        os.environ["SSL_CERT_DIR"] = os.devnull


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """A scratch home with no keys, no agents, and the small models off."""
    folder = Path(tempfile.mkdtemp(prefix="home", dir=homes))
    for name in list(os.environ):
        if name not in _KEPT and (name.startswith(_PERSONAL) or name.endswith("_API_KEY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "false")
    monkeypatch.setenv("EXTRACTOR_JUDGE", "local")  # a script can propose facts; tests of judging unset this
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "workspace")


@pytest.fixture
def db(workspace):
    connection = database.connect(workspace)
    yield connection
    connection.close()


@pytest.fixture
def set_time(monkeypatch):
    """`set_time("2026-04-15T03:03:00Z")` stops this process's clock there."""
    return lambda instant: monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(instant))


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path / "nights")


@pytest.fixture
def port_model(monkeypatch):
    """Stands in for Sonnet."""
    with ScriptedServer(port_facts) as server:
        server.point(monkeypatch)
        yield server


@pytest.fixture
def model_judge(monkeypatch):
    """As by default, the model that proposes also judges. Its server needs a script from tests/support/judge.py."""
    monkeypatch.delenv("EXTRACTOR_JUDGE")


@pytest.fixture
def local_judge(monkeypatch):
    """The real entailment model, which is downloaded once."""
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    entailment.load()
