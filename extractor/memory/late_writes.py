"""A program that opened learned.md before we replaced it still writes to the old file, perhaps long after we ended.

So the last few old files are kept in the private folder. Each one's name says what it held when we last looked, and
whatever it has gained since is appended to learned.md. Each step is a rename, so after a kill the names tell how far
we had got.
"""

import logging
import re
import shutil
import zlib
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from extractor.core import files
from extractor.core.workspace import Workspace
from extractor.memory.markdown.document import Document

log = logging.getLogger(__name__)

_FILES_KEPT = 5
_NAME = re.compile(r"learned-(\d+)-(\d+)-(\d+)(?:\.carrying)?\.old")
_CARRYING = ".carrying.old"  # what it has gained may have been appended already
_SWAP_ENDING = re.compile(r"\.(\d{1,10})-(\d{1,10})\.(\d{1,10})-(\d{1,10})\.swap\.tmp")


class _Known(NamedTuple):
    """The start of a file, which needs no carrying over."""

    size: int
    checksum: int

    @classmethod
    def of(cls, content: bytes) -> "_Known":
        return cls(len(content), zlib.crc32(content))

    def is_start_of(self, content: bytes) -> bool:
        return self == _Known.of(content[: self.size])

    def __str__(self) -> str:
        return f"{self.size}-{self.checksum}"


class _OldFile(NamedTuple):
    number: int
    known: _Known
    path: Path

    def has_changed(self) -> bool:
        return self.path.stat().st_size != self.known.size


def swap_name(target: Path, old: bytes, new: bytes) -> Path:
    """The name under which `new` trades places with `old`. Whichever of them is left there, `carry_over` keeps."""
    return target.with_name(f".{target.name}.{_Known.of(old)}.{_Known.of(new)}.swap.tmp")


def have_arrived(workspace: Workspace) -> bool:
    try:
        return any(old.has_changed() for old in _old_files(workspace))
    except FileNotFoundError:  # this is asked without the write lock, and its holder has just moved one
        return True


def carry_over(workspace: Workspace) -> None:
    """Call it with the write lock held."""
    _keep_swapped_out(workspace)
    for old in filter(_OldFile.has_changed, _old_files(workspace)):
        content = old.path.read_bytes()
        if old.known.is_start_of(content):
            _append_gain(workspace, old, content)
        else:
            log.warning(
                "A program saved %s after we had replaced it. Its version is in %s: copy over what you need.",
                workspace.learned,
                old.path.replace(old.path.with_suffix(".md")),
            )
    for old in _old_files(workspace)[:-_FILES_KEPT]:
        old.path.unlink()


def discard(workspace: Workspace) -> None:
    """Delete the old files, which still hold lines that have left learned.md."""
    for old in _old_files(workspace):
        old.path.unlink()


def set_aside(workspace: Workspace) -> list[Path]:
    """The whole versions of learned.md that programs saved too late."""
    return list(workspace.private.glob("learned-*.md"))


def _keep_swapped_out(workspace: Workspace) -> None:
    target = files.followed(workspace.learned)
    for path in target.parent.glob(".*.swap.tmp"):
        if not (name := _SWAP_ENDING.fullmatch(path.name.removeprefix(f".{target.name}"))):
            continue
        if target.exists() and path.samefile(target):  # a new file is made by a link, and a kill left both names
            path.unlink()
            continue
        old, new = _Known(int(name[1]), int(name[2])), _Known(int(name[3]), int(name[4]))
        content = path.read_bytes()
        fitting = [each for each in (old, new) if each.is_start_of(content)]  # both, if one only adds to the other
        _keep(workspace, path, max(fitting, key=lambda each: each.size, default=old))


def _keep(workspace: Workspace, path: Path, known: _Known) -> None:
    """As the newest old file. From another file system only a copy can be kept."""
    number = max((old.number for old in _old_files(workspace)), default=0) + 1
    shutil.move(path, workspace.private / f"learned-{number}-{known}.old", copy_function=_copy_whole)


def _copy_whole(source: str, destination: str) -> None:
    """Half a copy, left by a kill or a full disk, would pass for a program's save."""
    files.replace_file(Path(destination), Path(source).read_bytes())


def _old_files(workspace: Workspace) -> list[_OldFile]:
    """Oldest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in workspace.private.glob("*.old"))
    return sorted(_OldFile(int(name[1]), _Known(int(name[2]), int(name[3])), path) for name, path in named if name)


def _append_gain(workspace: Workspace, old: _OldFile, content: bytes) -> None:
    path, gain = old.path, content[old.known.size :]
    current = files.read_if_present(workspace.learned) or b""
    if path.name.endswith(_CARRYING):
        present = set(current.splitlines(keepends=True))
        gain = b"".join(dropwhile(present.__contains__, gain.splitlines(keepends=True)))
    else:
        path = path.replace(path.with_suffix(_CARRYING))
    if gain:
        with workspace.learned.open("ab") as file:
            file.write(Document(current).missing_line_end() + gain)
    _keep(workspace, path, _Known.of(content))
