"""Edits files that are not ours, and remembers what was made for that, so that it can all be taken out again."""

import stat
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from extractor.core import files
from extractor.core.errors import ExtractorError

_EVERY_KEY = "*"


class LeftAlone(ExtractorError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} was left as it is: {cause}. Mend it and run this again.")


@dataclass(slots=True)
class Footprint:
    made: set[str] = field(default_factory=set)  # files, folders, and `file#key#key` for what is inside a file
    writes: int = 0

    def read(self, path: Path) -> str:
        """The text with its own line ends; empty if there is no such file."""
        data = _bytes(path)
        encoding, mark = files.sniff_encoding(data)
        try:
            return data[len(mark) :].decode(encoding)
        except UnicodeDecodeError as error:
            raise LeftAlone(path, f"it is not valid {encoding}") from error

    def write(self, path: Path, text: str, *, mode: int = 0o666) -> None:
        """In the encoding that the file has."""
        old = _bytes(path)
        encoding, mark = files.sniff_encoding(old)
        if (new := mark + text.encode(encoding)) != old:
            if path.exists() and not path.stat().st_mode & stat.S_IWUSR:  # replacing it would get round that
                raise LeftAlone(path, "it is read-only")
            self._claim_what_is_missing(path)
            files.replace_file(path, new, mode=mode)
            self.writes += 1

    def write_rest(self, path: Path, text: str) -> None:
        """What is left when our part is out. A file that we made goes if that is nothing."""
        if self.owns(path) and text.strip() in ("", "{}"):
            self.delete(path)
        elif path.exists():
            self.write(path, text)

    def delete(self, path: Path) -> None:
        """With the folders that were made for it, if they are empty."""
        path.unlink(missing_ok=True)
        self.release(path)
        self.remove_empty_folders(path.parent)

    def make_folder(self, path: Path) -> None:
        self._claim_what_is_missing(path)
        path.mkdir(parents=True, exist_ok=True)
        self.writes += 1

    def remove_empty_folders(self, innermost: Path) -> None:
        """This one and those around it, as far as we made them."""
        with suppress(OSError):
            for folder in filter(self.owns, (innermost, *innermost.parents)):
                folder.rmdir()
                self.release(folder)

    def claim(self, path: Path, *keys: object) -> None:
        self.made.add(_name(path, keys))

    def adopt(self, path: Path) -> None:
        """For a piece whose record was lost: whatever around it is left empty when it goes is taken to be ours."""
        self.claim(path, _EVERY_KEY)
        self.made.update(str(each) for each in (path, path.parent, *path.glob("*/")) if each.exists())

    def end_adoption(self, path: Path) -> None:
        self.release(path, _EVERY_KEY)

    def owns(self, path: Path, *keys: object) -> bool:
        return _name(path, keys) in self.made or (bool(keys) and _name(path, (_EVERY_KEY,)) in self.made)

    def release(self, path: Path, *keys: object) -> None:
        self.made.discard(_name(path, keys))

    def _claim_what_is_missing(self, path: Path) -> None:
        self.made.update(str(each) for each in (path, *path.parents) if not each.exists())


def _name(path: Path, keys: tuple[object, ...]) -> str:
    return "#".join(map(str, (path, *keys)))


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
