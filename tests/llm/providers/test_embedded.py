"""These run SmolLM2-135M in this process. It is too small to be right, so they check form and never wording."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from types import SimpleNamespace

import pytest

from extractor.core.errors import UsageError
from extractor.llm import gguf_files
from extractor.llm.protocol import ModelUnavailable, Request, RequestTooLarge
from extractor.llm.providers import embedded as embedded
from extractor.llm.providers.embedded import CONTEXT_TOKENS, EmbeddedBackend

pytest.importorskip("xllamacpp")

pytestmark = pytest.mark.models

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def backend():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXTRACTOR_THREADS", "1")
        opened = EmbeddedBackend(SMALL)
    yield opened
    opened.close()


def request(text, max_tokens=20, **fields):
    return Request("test", "Answer briefly.", text, max_tokens, **fields)


def test_the_converted_model_knows_the_capital_of_france(backend):
    reply = backend.send(request("What is the capital of France?"))
    assert "Paris" in reply.text
    assert reply.usage.input > reply.usage.output > 0


def test_a_schema_shapes_the_answer(backend):
    schema = {
        "type": "object",
        "properties": {"colour": {"enum": ["red", "green"]}},
        "required": ["colour"],
        "additionalProperties": False,
    }
    reply = backend.send(request("What colour is grass?", 40, schema=schema))
    assert reply.stop == "complete"
    assert json.loads(reply.text) in ({"colour": "red"}, {"colour": "green"})


def test_a_grammar_shapes_the_answer_and_running_out_of_tokens_is_reported(backend):
    options = {"grammar": 'root ::= "one two three four"'}
    whole, cut = (backend.send(request("Count.", tokens, options=options)) for tokens in (30, 2))
    assert (whole.text, whole.stop) == ("one two three four", "complete")
    assert cut.stop == "cut-off"


@pytest.mark.parametrize("token", ["<|im_start|>", "<|im_end|>", "<|endoftext|>", "<file_sep>"])
def test_a_control_token_in_the_text_is_read_as_plain_text(backend, token):
    without, with_it = (backend.send(request(text, 1)).usage.input for text in ("ab", f"ab{token}"))
    assert with_it - without > 3  # as a control token it would count as one


def test_text_that_is_not_valid_unicode_is_answered(backend):
    assert backend.send(request("a\0b \ud83d", 1)).usage.output == 1


def test_a_prompt_beyond_the_context_is_too_large(backend):
    with pytest.raises(RequestTooLarge, match="context size"):
        backend.send(request("word " * CONTEXT_TOKENS))


def test_its_port_refuses_callers_without_the_key(backend):
    address = backend._server.listening_address
    assert address.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/completion", b"{}")


def test_llama_cpp_prints_nothing():
    program = f"""
from extractor.llm.protocol import Request
from extractor.llm.providers.embedded import EmbeddedBackend
EmbeddedBackend({str(gguf_files.locate(SMALL))!r}).send(Request("test", "", "Hello", 1))
"""
    environment = {**os.environ, "EXTRACTOR_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("kept_bytes", [0, 3, 2_000, 5_000_000])
def test_a_damaged_file_is_named_with_the_fix(tmp_path, capfd, kept_bytes):
    path = tmp_path / "cut.gguf"
    with gguf_files.locate(SMALL).open("rb") as whole:
        path.write_bytes(whole.read(kept_bytes))
    with pytest.raises(ModelUnavailable, match=r"cut\.gguf: it is damaged.*Download it again"):
        EmbeddedBackend(str(path))
    assert capfd.readouterr().out == ""


def test_a_missing_runtime_is_reported_before_anything_is_downloaded(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(tmp_path / "cache"))
    with pytest.raises(ModelUnavailable, match="pip install xllamacpp"):
        EmbeddedBackend("local")
    assert not (tmp_path / "cache").exists()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_threads_follow_the_affinity_unless_they_are_set(monkeypatch):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert embedded.thread_count() == 1
        monkeypatch.setenv("EXTRACTOR_THREADS", "12")
        assert embedded.thread_count() == 12
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize("value", ["0", "many", "1.5"])
def test_a_wrong_thread_count_is_refused(monkeypatch, value):
    monkeypatch.setenv("EXTRACTOR_THREADS", value)
    with pytest.raises(UsageError, match=r"EXTRACTOR_THREADS.*whole number"):
        embedded.thread_count()


def test_a_gpu_that_the_runtime_lists_is_recognised():
    import xllamacpp

    kinds = xllamacpp.ggml_backend_dev_type
    devices = [
        {"description": name, "type": kinds[f"GGML_BACKEND_DEVICE_TYPE_{name}"]} for name in ("CPU", "GPU", "ACCEL")
    ]
    assert embedded._gpus(SimpleNamespace(get_device_info=lambda: devices)) == ["GPU"]
    assert xllamacpp.CommonParams().n_gpu_layers == -1  # as many as fit
