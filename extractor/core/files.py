"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from extractor.core import system
from extractor.core.errors import UsageError

_DRAFT_ENDING = re.compile(r"\.(?P<pid>[0-9]{1,9})\.extractor\.tmp$")

_TRADE_PLACES = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_NO_FOLDER = -1  # an absolute path needs no folder to start from
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 2)  # seconds


def user_path(written: str | Path) -> Path:
    """With `~` expanded as a shell does it: one that names no user stays, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


def followed(path: Path) -> Path:
    """Where its links lead. A loop of them is left to fail on opening, where `Path.resolve` raises RuntimeError."""
    return Path(os.path.realpath(path))


def sqlite_address(path: PurePath) -> str:
    """SQLite refuses a host in an address, so that of a network share, such as WSL's, goes into its path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


def decode(data: bytes, name: str) -> str:
    """The text of a user's file, with plain newlines."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        raise UsageError(
            f"{name}, line {line}: the text is not valid {error.encoding}. Save the file as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def replace_file(path: Path, data: bytes | Iterable[bytes], *, mode: int = 0o666) -> None:
    """Replace a file atomically, following links and keeping its mode. `mode` is for a new file."""
    with drafted(path, data, mode=mode) as (draft, target):
        _move(draft, target)


@contextmanager
def drafted(path: Path, data: bytes | Iterable[bytes], *, mode: int = 0o666) -> Iterator[tuple[Path, Path]]:
    """Yields a finished draft, and the file beside it that `path` leads to. A draft that is not moved is deleted."""
    target = followed(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned_drafts(target.parent)
    draft = draft_name(target)
    try:
        draft.unlink(missing_ok=True)  # of a killed process that had the same number, as in a container
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        yield draft, target
        _sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Like `replace_file`, for a file that a library writes itself: yields the path to give it. Hold a lock.

    The draft's name is always the same, so that the next try finds what a killed one left.
    """
    draft = target.with_suffix(".part")
    try:
        draft.unlink(missing_ok=True)
        yield draft
        _move(draft, target)
        _sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def exchange(draft: Path, target: Path) -> None:
    """Put a draft in place by trading places, so that whatever it displaces can still be looked at.

    Both paths are absolute, and either file may be absent. `target` never holds half of a file.
    """
    if not draft.exists():
        if target.exists():
            _move(target, draft)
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
        _move(draft, target)
    draft.unlink(missing_ok=True)
    return True


def _exchange_in_one_step(draft: Path, target: Path) -> bool:
    """Returns False where the system or the file system has no such call."""
    import ctypes

    libc = ctypes.CDLL(None) if os.name == "posix" else None
    rename = getattr(libc, "renameat2", None) or getattr(libc, "renameatx_np", None)
    if rename is None:
        return False
    sys.audit("os.rename", draft, target, _NO_FOLDER, _NO_FOLDER)  # as os.rename does
    status: int = rename(_NO_FOLDER, bytes(draft), _NO_FOLDER, bytes(target), _TRADE_PLACES)
    return status == 0


def _exchange_by_renames(draft: Path, target: Path) -> None:
    """A file that is renamed onto the target between the first two steps is lost."""
    import shutil

    spare = draft_name(target.with_name(f"{target.name}.old"))
    try:
        try:
            spare.hardlink_to(target)
        except OSError:
            shutil.copy(target, spare)
        _move(draft, target)
        _move(spare, draft)
    finally:
        spare.unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    """Windows refuses while either file is open, as it is for a moment in an agent, a virus scanner or a sync."""
    for seconds in _PAUSES if system.WINDOWS else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def draft_name(target: Path) -> Path:
    """A name by which a later run knows the file for ours, and clears it away if this process has died."""
    return target.with_name(f".{target.name}.{os.getpid()}.extractor.tmp")


def make_private_folder(folder: Path) -> Path:
    """A folder that other users and git both stay out of."""
    ignore = folder / ".gitignore"
    if not ignore.exists() or not ignore.stat().st_size:  # a kill or a full disk leaves it empty
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        ignore.write_text("*\n", encoding="utf-8")
    clear_abandoned_drafts(folder)
    return folder


def clear_abandoned_drafts(folder: Path) -> None:
    """Delete the drafts of processes that were killed. They may hold text that has been forgotten since."""
    for path in folder.glob(".*.tmp"):
        if (draft := _DRAFT_ENDING.search(path.name)) and not system.is_running(int(draft["pid"])):
            with suppress(OSError):  # not ours to delete, or another run was quicker
                path.unlink()


def _sync_folder(folder: Path) -> None:
    """Or a power cut could lose a rename and keep our record of it."""
    with suppress(OSError):  # Windows and some network drives cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
