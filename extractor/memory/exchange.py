"""Makes two files trade places, so that whatever a rename displaces can still be looked at."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

from extractor.core import files

_TRADE_PLACES = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_NO_FOLDER = -1  # an absolute path needs no folder to start from


def exchange(draft: Path, target: Path) -> None:
    """Both paths are absolute, and either file may be absent. `target` never holds half of a file."""
    if not draft.exists():
        if target.exists():
            target.replace(draft)
    elif not _create(draft, target) and not _exchange_in_one_step(draft, target):
        _exchange_by_renames(draft, target)


def _create(draft: Path, target: Path) -> bool:
    """Returns False if there is a target already. A link, unlike a rename, spares one that has only just been made."""
    if target.exists():
        return False
    try:
        target.hardlink_to(draft)
    except FileExistsError:
        return False
    except OSError:  # this file system has no hard links
        draft.replace(target)
    draft.unlink(missing_ok=True)
    return True


def _exchange_in_one_step(draft: Path, target: Path) -> bool:
    """Returns False where the system or the file system has no such call."""
    libc = ctypes.CDLL(None) if os.name == "posix" else None
    rename = getattr(libc, "renameat2", None) or getattr(libc, "renameatx_np", None)
    if rename is None:
        return False
    sys.audit("os.rename", draft, target, _NO_FOLDER, _NO_FOLDER)  # as os.rename does
    status: int = rename(_NO_FOLDER, bytes(draft), _NO_FOLDER, bytes(target), _TRADE_PLACES)
    return status == 0


def _exchange_by_renames(draft: Path, target: Path) -> None:
    """A file that is renamed onto the target between the first two steps is lost."""
    spare = files.draft_name(target.with_name(f"{target.name}.old"))
    try:
        try:
            spare.hardlink_to(target)
        except OSError:
            shutil.copy(target, spare)
        draft.replace(target)
        spare.replace(draft)
    finally:
        spare.unlink(missing_ok=True)
