import re
import sys

import huggingface_hub
import pytest

from extractor.core import model_files
from extractor.core.errors import DownloadError
from extractor.llm import gguf_files
from extractor.memory import embeddings
from extractor.verify import entailment
from tests.support.cli import run
from tests.support.judge import judging
from tests.support.nights import DAY, port_facts, told
from tests.support.scripted_server import ScriptedServer

PINNED = model_files.REVISIONS[embeddings.REPO]


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """An empty cache. Lists the revision of each file that is asked for."""
    asked = []

    def download(repo, name, revision):
        asked.append(revision)
        return name

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: None)
    return asked


@pytest.fixture
def no_runtimes(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    embeddings._load.cache_clear()
    yield
    embeddings._load.cache_clear()


@pytest.mark.parametrize("repo", [embeddings.REPO, entailment.REPO, gguf_files.DEFAULT_REPO])
def test_a_default_model_is_fetched_at_a_commit(downloads, repo):
    model_files.fetch(repo, ["config.json"], size="1 kB")
    assert re.fullmatch("[0-9a-f]{40}", downloads[0])


@pytest.mark.parametrize(("on_disk", "fetched"), [(PINNED, []), ("0" * 40, [PINNED])])
def test_an_earlier_download_of_main_serves_only_if_it_is_that_commit(downloads, tmp_path, on_disk, fetched):
    folder = tmp_path / "hub" / f"models--{embeddings.REPO.replace('/', '--')}"
    for name, text in (("refs/main", on_disk), (f"snapshots/{on_disk}/config.json", "{}")):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    model_files.fetch(embeddings.REPO, ["config.json"], size="1 kB")
    assert downloads == fetched


def test_without_its_runtime_the_local_judge_says_so_and_downloads_nothing(downloads, no_runtimes):
    with pytest.raises(DownloadError, match=r"onnxruntime, cannot be loaded.* name a model as `judge`"):
        entailment.load.__wrapped__()
    assert downloads == []
    findings = [each for each in run("doctor", "--format", "json").json["checks"] if "onnxruntime" in each["message"]]
    assert [each["state"] for each in findings] == ["problem", "note"]


def test_a_hosted_model_needs_neither_runtime(downloads, no_runtimes, nights, model_judge, monkeypatch):
    nights.talk("s1", told("wiki", 7001))
    with ScriptedServer(judging(port_facts)) as server:
        server.point(monkeypatch)
        done = nights.run("extract", "--date", DAY)
    found = nights.run("recall", "wiki", "--scope", "all")
    assert (done.code, nights.ports, downloads) == (0, [7001], [])
    assert "7001" in found.out
    assert (done.err + found.err).count("onnxruntime, cannot be loaded") == 1
