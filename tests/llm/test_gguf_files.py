"""Finding, downloading and converting, with a model of a few kilobytes on a hub that is a folder."""

import json
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gguf
import huggingface_hub
import numpy as np
import pytest

from extractor.core.errors import DownloadError, UsageError
from extractor.llm import gguf_files

REPO = "example/tiny"
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 1,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_attention_heads": 8,
    "num_key_value_heads": 8,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000.0,
    "vocab_size": 3,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
TOKENIZER = {
    "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "added_tokens": [{"id": 0, "content": "<|end|>"}],
    "model": {"vocab": {"<|end|>": 0, "a": 1, "aa": 2}, "merges": [["a", "a"]]},
}


def safetensors(part=slice(None)):
    """Each row of the query matrix holds its own number."""
    tensors = {
        "model.norm.weight": np.ones(32),
        "model.layers.0.self_attn.q_proj.weight": np.arange(32).repeat(32).reshape(32, 32),
    }
    header, data = {}, b""
    for name, values in list(tensors.items())[part]:
        stored = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [len(data), len(data) + len(stored)]}
        data += stored
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


class Hub:
    def __init__(self, folder):
        self.folder, self.downloaded, self.revisions = folder, [], set()
        documents = {"config": CONFIG, "tokenizer": TOKENIZER, "tokenizer_config": {"chat_template": "{{ messages }}"}}
        self.files = {f"{name}.json": json.dumps(document).encode() for name, document in documents.items()}
        self.files["model.safetensors"] = safetensors()

    def cached(self, repo, name, revision=None):
        return str(self.folder / name) if (self.folder / name).exists() else None

    def download(self, repo, name, revision=None):
        self.revisions.add(revision)
        if name not in self.files:
            raise OSError("404 Not Found.")
        if not self.cached(repo, name):
            self.downloaded.append(name)
            self.folder.mkdir(exist_ok=True)
            (self.folder / name).write_bytes(self.files[name])
        return self.cached(repo, name)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folder = Hub(tmp_path / "hub")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", folder.cached)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", folder.download)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: None)
    monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(tmp_path / "cache"))
    return folder


def test_parallel_runs_download_and_convert_once_and_free_the_weights(hub):
    with ThreadPoolExecutor(3) as pool:
        (path,) = set(pool.map(gguf_files.locate, [f"local:{REPO}"] * 3))
    assert sorted(hub.downloaded) == sorted(hub.files)
    assert not (hub.folder / "model.safetensors").exists()
    assert {each.name for each in path.parent.iterdir() if each.suffix != ".lock"} == {"example--tiny.Q4_0.gguf"}


def test_the_default_model_comes_in_two_files_at_one_revision(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**12))
    splitting = {"pre_tokenizer": {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]}}
    hub.files |= {
        "config.json": json.dumps(CONFIG | {"model_type": "smollm3"}).encode(),
        "tokenizer.json": json.dumps(TOKENIZER | splitting).encode(),
        "model-00001-of-00002.safetensors": safetensors(slice(1)),
        "model-00002-of-00002.safetensors": safetensors(slice(1, 2)),
    }
    converted = gguf.GGUFReader(gguf_files.locate("local"))
    assert [each.name for each in converted.tensors] == ["output_norm.weight", "blk.0.attn_q.weight"]
    assert converted.fields["general.architecture"].contents() == "smollm3"
    assert converted.fields["tokenizer.ggml.pre"].contents() == "llama-bpe"
    assert [len(revision) for revision in hub.revisions] == [40]
    assert not list(hub.folder.glob("*.safetensors"))


def test_rotary_rows_are_paired_as_llama_cpp_expects(hub):
    tensors = {each.name: each for each in gguf.GGUFReader(gguf_files.locate(f"local:{REPO}")).tensors}
    query = tensors["blk.0.attn_q.weight"]
    assert gguf.dequantize(query.data, query.tensor_type)[:8, 0].tolist() == [0, 2, 1, 3, 4, 6, 5, 7]
    assert tensors["output_norm.weight"].data.tolist() == [1] * 32


def test_weights_that_were_here_before_are_kept(hub):
    for name in hub.files:
        hub.download(REPO, name)
    gguf_files.locate(f"local:{REPO}")
    assert (hub.folder / "model.safetensors").exists()


def test_an_interrupted_conversion_leaves_no_model_and_the_next_run_finishes(hub, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(gguf, "quantize", interrupt)
        gguf_files.locate(f"local:{REPO}")
    assert not gguf_files.converted_path(REPO).exists()
    assert gguf_files.locate(f"local:{REPO}").exists()
    assert hub.downloaded.count("model.safetensors") == 1
    assert not (hub.folder / "model.safetensors").exists()


def test_a_full_disk_is_reported_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2_000_000_000))
    with pytest.raises(DownloadError, match=r"needs 8\.3 GB in .*, and 2\.0 GB is free"):
        gguf_files.locate("local")
    assert hub.downloaded == []


def test_a_failed_download_states_the_size_and_the_fix(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**12))
    hub.files.clear()
    with pytest.raises(DownloadError, match=r"SmolLM3-3B \(6\.2 GB\).*Check the network"):
        gguf_files.locate("local")


def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub):
    hub.files["config.json"] = b'{"model_type": "mamba"}'
    with pytest.raises(DownloadError, match=r"'mamba' model.*Name a GGUF file"):
        gguf_files.locate(f"local:{REPO}")
    assert hub.downloaded == ["config.json"]


@pytest.mark.parametrize("kept_bytes", [4, 40, -1])
def test_damaged_weights_are_reported(hub, kept_bytes):
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:kept_bytes]
    with pytest.raises(DownloadError, match="Cannot convert example/tiny"):
        gguf_files.locate(f"local:{REPO}")
    assert not gguf_files.converted_path(REPO).exists()


def test_a_gguf_file_is_used_as_it_is(hub, home):
    (home / "mine.gguf").touch()
    hub.files["q4.gguf"] = b"GGUF"
    assert gguf_files.locate("local:~/mine.gguf") == home / "mine.gguf"
    assert gguf_files.locate("mine.gguf").absolute() == home / "mine.gguf"
    assert gguf_files.locate(f"local:{REPO}/q4.gguf") == hub.folder / "q4.gguf"


@pytest.mark.parametrize(
    "name", ["gone.gguf", "a/b/gone.gguf", "local:models/gone.gguf", "local:/a/b/gone.gguf", "local:"]
)
def test_a_missing_file_is_not_looked_for_on_the_hub(hub, name):
    with pytest.raises(UsageError, match="There is no model file at"):
        gguf_files.locate(name)
