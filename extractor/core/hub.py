"""Model files from Hugging Face, fetched once and then read without the network."""

import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from extractor.core.errors import DownloadError
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """For what we derive from downloads. All workspaces share it."""
    import platformdirs

    chosen = os.environ.get("EXTRACTOR_CACHE_DIR")
    return user_path(chosen) if chosen else platformdirs.user_cache_path(APP_NAME, appauthor=False)


def cached(repo: str, names: Sequence[str]) -> list[Path] | None:
    """The files' paths, if all of them are on this machine."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(repo, name) for name in names]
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
    try:
        get_hf_file_metadata(hf_hub_url(repo, names[0]))  # offline, this fails at once; a download retries for 25 s
        return [Path(hf_hub_download(repo, name)) for name in names]
    except Exception as error:  # the client lets its HTTP library's own errors through
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DownloadError(
            f"Could not download {repo} ({size}): {cause} Check the network and the free disk space, then run again."
        ) from error
