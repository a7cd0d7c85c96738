"""A program that opened learned.md before we replaced it still writes to the old file, perhaps long after we ended.

So the last few old files are kept in the private folder. Each one's name says what it held when we last looked, and
whatever it has gained since is appended to learned.md.
"""

import logging
import re
import shutil
import zlib
from pathlib import Path
from typing import NamedTuple

from extractor.core import files
from extractor.core.workspace import Workspace
from extractor.memory.markdown.document import Document

log = logging.getLogger(__name__)

_FILES_KEPT = 5
_NAME = re.compile(r"learned-(\d+)-(\d+)-(\d+)\.old")


class _OldFile(NamedTuple):
    number: int
    size: int
    checksum: int
    path: Path

    def has_changed(self) -> bool:
        return self.path.stat().st_size != self.size


def watch(workspace: Workspace, displaced: Path, known: bytes) -> None:
    """Keep this file, of which `known` has been taken in. From another file system only a copy can be kept."""
    number = max((old.number for old in _old_files(workspace)), default=0) + 1
    kept = workspace.private / f"learned-{number}-{len(known)}-{zlib.crc32(known)}.old"
    shutil.move(displaced, kept, copy_function=_copy_whole)


def have_arrived(workspace: Workspace) -> bool:
    try:
        return any(old.has_changed() for old in _old_files(workspace))
    except FileNotFoundError:  # this is asked without the write lock, and its holder has just moved one
        return True


def carry_over(workspace: Workspace) -> None:
    """Call it with the write lock held."""
    for old in filter(_OldFile.has_changed, _old_files(workspace)):
        content = old.path.read_bytes()
        if zlib.crc32(content[: old.size]) == old.checksum:
            _append(workspace.learned, content[old.size :])
            watch(workspace, old.path, content)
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


def _copy_whole(source: str, destination: str) -> None:
    """Half a copy, left by a kill or a full disk, would pass for a program's save."""
    files.replace_file(Path(destination), Path(source).read_bytes())


def _old_files(workspace: Workspace) -> list[_OldFile]:
    """Oldest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in workspace.private.glob("*.old"))
    return sorted(_OldFile(int(name[1]), int(name[2]), int(name[3]), path) for name, path in named if name)


def _append(path: Path, late: bytes) -> None:
    current = Document(files.read_if_present(path) or b"")
    with path.open("ab") as file:
        file.write(current.missing_line_end() + late)
