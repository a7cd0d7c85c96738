"""The small models' files: fetched from Hugging Face once, converted once, and then opened without the network."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from extractor.core import files
from extractor.core.errors import DownloadError
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

log = logging.getLogger(__name__)

# The commits on which thresholds and figures were measured. Any other repository is taken as it is today.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
}


def cache_folder() -> Path:
    """For what we derive from downloads. All workspaces share it."""
    import platformdirs

    chosen = os.environ.get("EXTRACTOR_CACHE_DIR")
    return user_path(chosen) if chosen else platformdirs.user_cache_path(APP_NAME, appauthor=False)


def cached(repo: str, names: Sequence[str]) -> list[Path] | None:
    """The files' paths, if all of them are on this machine."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(repo, name, revision=REVISIONS.get(repo)) for name in names]
    paths = [Path(path) for path in found if isinstance(path, str)]
    return paths if len(paths) == len(names) else None


def fetch(repo: str, names: Sequence[str], *, size: str) -> list[Path]:
    """The files' paths. A first download states its `size` and, on a terminal, shows a bar."""
    if paths := cached(repo, names):
        return paths
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    log.info("Downloading %s from huggingface.co (%s, once).", repo, size)
    revision = REVISIONS.get(repo)
    try:
        # Offline, this fails at once; a download retries for 25 s.
        get_hf_file_metadata(hf_hub_url(repo, names[0], revision=revision))
        return [Path(hf_hub_download(repo, name, revision=revision)) for name in names]
    except Exception as error:  # the client lets its HTTP library's own errors through
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DownloadError(
            f"Could not download {repo} ({size}): {cause} Check the network and the free disk space, then run again."
        ) from error


def derive(target: Path, build: Callable[[Path], None]) -> Path:
    """Have `build` write the file, unless it is there. One process builds at a time, and a killed one leaves none."""
    if not target.exists():
        with _one_at_a_time(target):
            if not target.exists():
                with files.building(target) as draft:
                    build(draft)
    return target


@contextmanager
def borrowed(repo: str, names: Sequence[str], *, size: str, note: Path) -> Iterator[Path]:
    """The files' folder. The weights among them are deleted after use, unless another program had fetched them."""
    weights = [name for name in names if name.endswith(".safetensors")]
    downloaded_by_us = note.with_suffix(".downloaded")  # a file, so that a run after an interruption knows it too
    if not cached(repo, weights):
        downloaded_by_us.touch()
    folder = fetch(repo, names, size=size)[-1].parent
    yield folder
    if downloaded_by_us.exists():
        for name in weights:
            (folder / name).resolve().unlink()
            (folder / name).unlink(missing_ok=True)
        downloaded_by_us.unlink()


@contextmanager
def _one_at_a_time(target: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Another run is preparing a model. Waiting for it.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def require_runtime() -> Any:
    """ONNX Runtime. Ask before a download, which would be in vain without it."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it makes a device id and reports to its maker
    try:
        import onnxruntime
    except ImportError as error:
        fixes = {
            "darwin": "On an Intel Mac it needs Python 3.13 or older: install Dreaming Extractor with that.",
            "win32": "Install it with `pip install onnxruntime`. It needs Microsoft's Visual C++ Redistributable.",
        }
        fix = fixes.get(sys.platform, "Install it with `pip install onnxruntime`.")
        raise DownloadError(f"The small models' runtime, onnxruntime, cannot be loaded ({error}). {fix}") from error
    return onnxruntime


def open_session(model: Path) -> Any:
    onnxruntime = require_runtime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # errors only
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads must not burn a core
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
