"""From a model's name to a GGUF file on this machine: found, or downloaded and converted once."""

import json
import logging
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from extractor.core import model_files
from extractor.core.errors import DownloadError, UsageError
from extractor.core.files import user_path

log = logging.getLogger(__name__)


class _Published(NamedTuple):
    size: int | None = None  # bytes
    weights: tuple[str, ...] = ("model.safetensors",)


DEFAULT_REPO = "HuggingFaceTB/SmolLM3-3B"
QUANTISATION = "Q4_0"
_KNOWN = {
    DEFAULT_REPO: _Published(
        6_170_000_000,
        ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    ),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": _Published(3_430_000_000),
    "HuggingFaceTB/SmolLM2-360M-Instruct": _Published(730_000_000),
    "HuggingFaceTB/SmolLM2-135M-Instruct": _Published(270_000_000),
}
_CONVERTED_SHARE = 0.35  # of the 16-bit weights' size, at most
_CONFIG = "config.json"
_DESCRIPTIONS = (_CONFIG, "tokenizer.json", "tokenizer_config.json")
_ON_THE_HUB = re.compile(r"\A(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>.+\.gguf))?", re.IGNORECASE)
_NAME_A_FILE = "Name a GGUF file, as local:PATH.gguf or local:OWNER/REPOSITORY/FILE.gguf."


def locate(name: str) -> Path:
    """`name` is `local`, `local:PATH`, `local:OWNER/REPOSITORY[/FILE.gguf]`, or a path that ends in .gguf."""
    if isinstance(source := _source(name), Path):
        return source
    repo, file = source
    return model_files.fetch(repo, [file], size="one GGUF file")[0] if file else _converted(repo)


def find(name: str) -> Path | None:
    """As `locate`, but None where that would download."""
    if isinstance(source := _source(name), Path):
        return source
    repo, file = source
    paths = model_files.cached(repo, [file]) if file else [converted_path(repo)]
    return paths[0] if paths and paths[0].exists() else None


def _source(name: str) -> Path | tuple[str, str | None]:
    """A file here, or a repository on the hub and perhaps a file in it."""
    place = DEFAULT_REPO if name == "local" else name.removeprefix("local:")
    path = user_path(place)
    if path.is_file():
        return path
    remote = _ON_THE_HUB.fullmatch(place) if place != name else None
    if remote is None or path.is_dir() or remote["repo"].lower().endswith(".gguf"):
        raise UsageError(f"There is no model file at {path.absolute()}. {_NAME_A_FILE}")
    return remote["repo"], remote["file"]


def converted_path(repo: str) -> Path:
    return model_files.cache_folder() / "models" / f"{repo.replace('/', '--')}.{QUANTISATION}.gguf"


def _converted(repo: str) -> Path:
    return model_files.derive(converted_path(repo), lambda draft: _build(repo, draft))


def _build(repo: str, draft: Path) -> None:
    from extractor.llm import gguf_convert

    weights = _KNOWN.get(repo, _Published()).weights
    try:
        if not model_files.cached(repo, weights):
            _check_before_download(repo, draft)
        names = (*_DESCRIPTIONS, *weights)
        with model_files.borrowed(repo, names, size=stated_size(repo), note=draft) as folder:
            _require_space(draft.parent, sum((folder / name).stat().st_size for name in weights) * _CONVERTED_SHARE)
            log.info("Converting %s for llama.cpp (once), into %s.", repo, draft.parent)
            gguf_convert.convert(folder, weights, draft, QUANTISATION)
    except (gguf_convert.NotConvertible, json.JSONDecodeError) as error:
        raise DownloadError(
            f"Cannot convert {repo}: {error}. If its download is damaged, delete it from Hugging Face's cache and "
            f"run again. Otherwise: {_NAME_A_FILE}"
        ) from error


def _check_before_download(repo: str, target: Path) -> None:
    from huggingface_hub.constants import HF_HUB_CACHE

    from extractor.llm import gguf_convert

    if size := _KNOWN.get(repo, _Published()).size:
        _require_space(Path(HF_HUB_CACHE), size * (1 + _CONVERTED_SHARE))
        _require_space(target.parent, size * _CONVERTED_SHARE)
        return
    try:
        (config,) = model_files.fetch(repo, [_CONFIG], size="its description")
    except DownloadError as error:
        raise DownloadError(f"{error} If the repository holds GGUF files: {_NAME_A_FILE}") from error
    gguf_convert.check_kind(json.loads(config.read_bytes()))


def stated_size(repo: str = DEFAULT_REPO) -> str:
    size = _KNOWN.get(repo, _Published()).size
    return _gigabytes(size) if size else "2 GB for each billion parameters"


def _require_space(folder: Path, needed: float) -> None:
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if (free := shutil.disk_usage(existing).free) < needed:
        raise DownloadError(
            f"The embedded model needs {_gigabytes(needed)} in {folder}, and {_gigabytes(free)} is free. Make room, "
            "or point HF_HOME and EXTRACTOR_CACHE_DIR at a larger disk."
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
