import subprocess
import sys

import pytest

from extractor.core import model_files
from extractor.core.errors import DownloadError
from extractor.core.settings import Settings
from extractor.memory import embeddings


@pytest.fixture(autouse=True)
def not_yet_loaded():
    embeddings._load.cache_clear()
    yield
    embeddings._load.cache_clear()


@pytest.fixture
def warnings(monkeypatch):
    seen = []
    monkeypatch.setattr(embeddings.log, "warning", lambda message, *values: seen.append(message % values))
    return seen


@pytest.mark.models
def test_paraphrases_lie_close_and_rows_keep_their_order():
    embedder = embeddings.load_embedder(Settings())
    if embedder is None:
        pytest.skip("the model could not be downloaded")

    vectors = embedder.embed(["The nightly backup is stored on the NAS", "Tea", "Backups go to the NAS every night"])

    assert vectors[0] @ vectors[2] > 0.7 > 0.2 > vectors[0] @ vectors[1]
    assert vectors[1] @ vectors[1] == pytest.approx(1, abs=1e-4)
    assert embedder.embed([]).shape == (0, embeddings.DIMENSIONS)


def test_small_models_can_be_turned_off():
    assert embeddings.load_embedder(Settings(small_models=False)) is None


def test_a_failed_download_warns_once(monkeypatch, warnings):
    def fail(*names, size):
        raise DownloadError("Could not download it.")

    monkeypatch.setattr(model_files, "fetch", fail)

    assert [embeddings.load_embedder(Settings()) for _ in range(2)] == [None, None]
    assert warnings == ["Could not download it. Until then, facts are compared by their words alone."]


def test_a_damaged_model_is_a_warning(monkeypatch, warnings, tmp_path):
    damaged = tmp_path / "model.onnx"
    damaged.write_text("not a model")
    monkeypatch.setattr(model_files, "fetch", lambda *names, size: [damaged, damaged])

    assert embeddings.load_embedder(Settings()) is None
    assert "to fetch it again" in warnings[0]


@pytest.mark.models
def test_the_runtime_keeps_no_telemetry(home, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)  # an earlier test may have loaded it here
    script = "from extractor.memory.embeddings import *; load_embedder(Settings()).embed(['a fact'])"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert list(home.rglob(".onnxruntime")) == []
