"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import codecs
import os
from pathlib import Path

from extractor.core.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def user_path(written: str | Path) -> Path:
    """With `~` expanded as a shell does it: one that names no user stays, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


def sniff_encoding(head: bytes) -> tuple[str, bytes]:
    """The encoding of a file that starts with these bytes, and its byte order mark (which may be empty)."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, mark
    if len(head) >= 4 and head[0] and head[2] and not head[1] and not head[3]:
        return "utf-16-le", b""
    if len(head) >= 4 and head[1] and head[3] and not head[0] and not head[2]:
        return "utf-16-be", b""
    return "utf-8", b""


def decode(data: bytes, name: str) -> str:
    """The text of a user's file, with plain newlines."""
    encoding, mark = sniff_encoding(data)
    try:
        text = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}, line {line}: the text is not valid {encoding}. Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error


def replace_file(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace a file atomically, following links and keeping its mode. `mode` is for a new file."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o7777)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def make_private_folder(folder: Path) -> Path:
    """A folder that other users and git both stay out of."""
    ignore = folder / ".gitignore"
    if not ignore.exists():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        ignore.write_text("*\n", encoding="utf-8")
    return folder
