"""The embedded model: llama.cpp inside this process, through the xllamacpp wheel.

Beside `Request.schema`, a GBNF `grammar` in `Request.options` can shape an answer.
"""

import logging
import os
import platform
import re
import secrets
import threading
from pathlib import Path
from typing import Any

from extractor.budget import prices
from extractor.budget.prices import Price, Usage
from extractor.core import setting_values
from extractor.core.errors import DownloadError, UsageError
from extractor.core.settings import Settings
from extractor.llm import gguf_files
from extractor.llm.protocol import Backend, ModelUnavailable, Reply, Request, RequestFailed, RequestTooLarge
from extractor.llm.provider import Model, Provider

log = logging.getLogger(__name__)

CONTEXT_TOKENS = 4096
_MOST_THREADS = 8  # beyond this a small model waits for memory, and more threads only spin
_GUESSED_TOKENS = 3  # the kernels take four tokens at a time, for little more than the cost of one
_SILENT = -1  # llama.cpp's log level; we report its failures ourselves

# llama.cpp obeys control tokens wherever they stand in a prompt. Every model family spells them in one of these
# ways, and an invisible character after the bracket makes them plain text.
_CONTROL_TOKEN_START = re.compile(r"<(?=[^\s<>]{1,60}>)|\[(?=/?[A-Za-z_]{3,30}\])")
_BREAK = "\u200b"


class Embedded(Provider):
    context_tokens = CONTEXT_TOKENS

    def open(self, model: Model, settings: Settings) -> Backend:
        return EmbeddedBackend(model.name)

    def price(self, name: str, settings: Settings) -> Price:
        return prices.FREE

    def address(self, settings: Settings) -> None:
        return None

    def may_run_here(self, name: str, settings: Settings) -> bool:
        return True

    def surely_runs_here(self, name: str, settings: Settings) -> bool:
        return True


PROVIDER = Embedded("embedded")


class EmbeddedBackend:
    def __init__(self, name: str) -> None:
        threads = thread_count()
        runtime = _import_runtime()
        try:
            path = gguf_files.locate(name)
        except DownloadError as error:
            raise ModelUnavailable(str(error)) from error
        self._server = _load(runtime, path, threads)
        self._one_at_a_time = threading.Lock()

    def send(self, request: Request) -> Reply:
        with self._one_at_a_time:
            result = self._server.handle_chat_completions(_body(request))
        if "choices" not in result:  # errors are returned, not raised
            error = result.get("error", {})
            failure = RequestTooLarge if error.get("type") == "exceed_context_size_error" else RequestFailed
            raise failure(f"The embedded model could not answer: {error.get('message', result)}")
        choice = result["choices"][0]
        usage = Usage(result["usage"]["prompt_tokens"], result["usage"]["completion_tokens"])
        text = (choice["message"]["content"] or "").replace(_BREAK, "")
        return Reply(text, "cut-off" if choice["finish_reason"] == "length" else "complete", usage)

    def close(self) -> None:
        with self._one_at_a_time:
            self._server = None  # dropping the last reference stops it and frees the weights


def thread_count() -> int:
    """EXTRACTOR_THREADS, else the cores that this process may use. One thread too many slows all of them."""
    if chosen := os.environ.get("EXTRACTOR_THREADS"):
        try:
            return setting_values.whole_number(1, 512)(chosen)
        except ValueError as error:
            raise UsageError(f"EXTRACTOR_THREADS = {chosen!r} is wrong: {error}.") from error
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _container_cores() or cores, _MOST_THREADS)


def _container_cores() -> int | None:
    """A limit such as Docker's --cpus, which affinity does not show."""
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split()
        return max(1, int(quota) // int(period))
    except (OSError, ValueError):  # no such file, or the quota is "max"
        return None


def _import_runtime() -> Any:
    try:
        import xllamacpp
    except ImportError as error:
        raise ModelUnavailable(
            f"The embedded model's runtime, xllamacpp, cannot be loaded on {platform.system()} {platform.machine()} "
            f"({error}). Install it with `pip install xllamacpp`, or choose another model, such as "
            "--model ollama/NAME."
        ) from error
    return xllamacpp


def _gpus(runtime: Any) -> list[str]:
    return [each["description"] for each in runtime.get_device_info() if each["type"].name.endswith("GPU")]


def _load(runtime: Any, path: Path, threads: int) -> Any:
    params = runtime.CommonParams()
    params.model.path = str(path)
    params.n_ctx, params.n_parallel = CONTEXT_TOKENS, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.cache_ram_mib = 0  # the one slot keeps the last prompt, which is all the cache that we use
    params.verbosity, params.ui, params.warmup = _SILENT, False, False
    params.hostnames, params.api_keys = ["127.0.0.1"], [secrets.token_urlsafe(32)]  # it always opens a port
    # Our answers mostly copy words from the prompt, so guess that they go on as the prompt did.
    params.speculative.types = [runtime.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = 1, _GUESSED_TOKENS
    # By default llama.cpp puts as many layers as fit on any GPU that it finds.
    if gpus := _gpus(runtime):
        log.info("The embedded model runs on %s.", ", ".join(gpus))
    else:
        params.flash_attn_type = runtime.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU
    try:
        return runtime.Server(params)
    except RuntimeError as error:
        converted_here = path.parent == gguf_files.converted_path(gguf_files.DEFAULT_REPO).parent
        fix = "Delete it and run again, which makes it anew" if converted_here else "Download it again, or name another"
        raise ModelUnavailable(
            f"Cannot load the model {path}: it is damaged, is not a GGUF file that llama.cpp knows, or does not fit "
            f"in memory. {fix}."
        ) from error


def _body(request: Request) -> dict[str, Any]:
    messages = [{"role": "system", "content": request.system}, *request.messages]
    body: dict[str, Any] = {
        "messages": [message | {"content": _as_plain_text(message["content"])} for message in messages],
        "max_tokens": request.max_tokens,
        "temperature": 0,
        "chat_template_kwargs": {"enable_thinking": False},  # a reasoning model would spend the answer on thought
    }
    if grammar := request.options.get("grammar"):
        body["grammar"] = grammar
    elif request.schema is not None:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": request.schema}}
    return body


def _as_plain_text(text: str) -> str:
    encodable = text.encode("utf-8", "replace").decode().replace("\0", " ")
    return _CONTROL_TOKEN_START.sub(rf"\g<0>{_BREAK}", encodable)
