"""Edits files that are not ours, and remembers what was made for that, so that it can all be taken out again.

In JSON and JSON5, one member is changed at a time, and every other byte, comments included, stays where it is.
"""

import codecs
import json
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from extractor.core import files
from extractor.core.errors import ExtractorError

_EVERY_KEY = "*"

_Container = TypeVar("_Container", dict[str, Any], list[Any])

_TOKEN = re.compile(
    r"""(//[^\r\n\u2028\u2029]*|/\*.*?\*/)          # a comment
      | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+'
      | [{}\[\],:]
      | [^\s\ufeff{}\[\],:/]+                       # a number or a bare word; a byte order mark is a space in JSON5
    """,
    re.DOTALL | re.VERBOSE,
)
_STEP = "  "

Key = str | int  # of an object, or a list's index


class LeftAlone(ExtractorError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} was left as it is: {cause}. Mend it and run this again.")


@dataclass(slots=True)
class FileEditor:
    made: set[str] = field(default_factory=set)  # files, folders, and `file#key#key` for what is inside a file
    writes: int = 0

    def read(self, path: Path) -> str:
        """The text with its own line ends; empty if there is no such file."""
        data = _bytes(path)
        encoding, mark = _encoding_and_mark(data)
        try:
            return data.decode(encoding).removeprefix(mark)
        except UnicodeDecodeError as error:
            raise LeftAlone(path, f"it is not valid {encoding}") from error

    def write(self, path: Path, text: str, *, mode: int = 0o666) -> None:
        """In the encoding that the file has."""
        old = _bytes(path)
        encoding, mark = _encoding_and_mark(old)
        if (new := (mark + text).encode(encoding)) != old:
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
        """For an addition whose record was lost: whatever around it is left empty when it goes is taken to be ours."""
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


def _encoding_and_mark(data: bytes) -> tuple[str, str]:
    """A codec that writes its own byte order mark would use this machine's order, and not the file's."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    return encoding, "\ufeff" if data.startswith("\ufeff".encode(encoding)) else ""


class JsonFile:
    when_empty = "{}\n"

    def __init__(self, path: Path, editor: FileEditor, *, json5: bool = False) -> None:
        self._path, self._editor, self._json5 = path, editor, json5
        text = editor.read(path)
        self._take(text if text.strip() else self.when_empty)
        self._saved = self._text

    def get(self, keys: Sequence[Key], kind: type[_Container]) -> _Container:
        """Empty if it is missing."""
        found = self._find(keys)
        if found is not None and not isinstance(found, kind):
            raise self._wrong_shape(keys)
        return found or kind()

    def put(self, keys: Sequence[Key], value: object) -> None:
        """Makes the containers that are missing on the way."""
        if self._find(keys[:-1]) is None:
            self.put(keys[:-1], [] if isinstance(keys[-1], int) else {})
        if all(isinstance(key, str) for key in keys):  # an index does not last
            self._editor.claim(self._path, *keys)
        self._take(self.with_member(keys, value))

    def merge(self, keys: Sequence[Key], value: object) -> None:
        """As `put`, but an object keeps the other members that it has."""
        if isinstance(value, dict) and self.get(keys, dict):
            for key, member in value.items():
                self.merge([*keys, key], member)
        elif self._find(keys) != value:
            self.put(keys, value)

    def drop(self, keys: Sequence[Key]) -> None:
        """With the containers that were made for it, if they are now empty."""
        self._take(self.without_member(keys))
        self._editor.release(self._path, *keys)
        if keys[:-1] and not self._find(keys[:-1]) and self._editor.owns(self._path, *keys[:-1]):
            self.drop(keys[:-1])

    @property
    def is_changed(self) -> bool:
        return self._text != self._saved

    def save(self) -> None:
        if not self.is_changed:
            return
        if self._value:
            self._editor.write(self._path, self._text, mode=0o600)
        else:
            self._editor.write_rest(self._path, self._text)

    def parse(self, text: str) -> Any:
        import json5

        try:
            try:
                return json.loads(text)
            except json.JSONDecodeError:
                if not self._json5:
                    raise
                return json5.loads(text)
        except (ValueError, RecursionError) as error:
            raise LeftAlone(self._path, f"it is not valid JSON ({error})") from error

    def with_member(self, keys: Sequence[Key], value: object) -> str:
        return put_member(self._text, keys, value)

    def without_member(self, keys: Sequence[Key]) -> str:
        return drop_member(self._text, keys)

    def _find(self, keys: Sequence[Key]) -> Any:
        found = self._value
        for depth, key in enumerate(keys):
            if not isinstance(found, dict if isinstance(key, str) else list):
                raise self._wrong_shape(keys[:depth])
            if (found := found.get(key) if isinstance(found, dict) else found[int(key)]) is None:
                break
        return found

    def _take(self, text: str) -> None:
        self._value = self.parse(text)
        if not isinstance(self._value, dict):
            raise self._wrong_shape([])
        self._text = text

    def _wrong_shape(self, keys: Sequence[Key]) -> LeftAlone:
        name = f"`{'.'.join(map(str, keys))}`" if keys else "its top level"
        return LeftAlone(self._path, f"{name} is not of the kind that its program documents")


class _Member(NamedTuple):
    key: Key
    start: int
    value: int
    end: int
    comma: int | None  # the one after it


def put_member(text: str, path: Sequence[Key], value: object) -> str:
    """In a valid text, replace the member at `path`, or add it as the last of its container, which must exist."""
    opening, members, _ = _container(text, path[:-1])
    indent = _STEP * len(path)
    written = json.dumps(value, indent=_STEP, ensure_ascii=False).replace("\n", f"\n{indent}")
    if old := {member.key: member for member in members}.get(path[-1]):
        return text[: old.value] + written + text[old.end :]
    entry = f"\n{indent}{json.dumps(path[-1])}: {written}" if isinstance(path[-1], str) else f"\n{indent}{written}"
    if members:
        return f"{text[: members[-1].end]},{entry}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{entry}\n{indent.removesuffix(_STEP)}{text[opening + 1 :]}"


def drop_member(text: str, path: Sequence[Key]) -> str:
    """Take out the member at `path`. This undoes `put_member`."""
    opening, members, closing = _container(text, path[:-1])
    index = {member.key: index for index, member in enumerate(members)}[path[-1]]
    member = members[index]
    comma = members[index - 1].comma if index else member.comma
    start = len(text[: member.start].rstrip())
    if "//" in text[members[index - 1].end if index else opening : start]:
        start = member.start  # that line break may end a comment
    cuts = [(start, member.end), *([] if comma is None else [(comma, comma + 1)])]
    if start == opening + 1 and not text[member.end : closing].strip():
        cuts = [(start, closing)]
    for first, last in sorted(cuts, reverse=True):
        text = text[:first] + text[last:]
    return text


def _container(text: str, path: Sequence[Key]) -> tuple[int, list[_Member], int]:
    """Where it opens, its members, and where it closes."""
    opening = next(_tokens(text, 0)).start()
    for key in path:
        opening = {member.key: member.value for member in _members(text, opening)[0]}[key]
    return opening, *_members(text, opening)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    own: list[re.Match[str]] = []  # the current member's tokens, less those inside its value
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth == 0 and token[0] in (",", "}", "]"):
            if own:
                key, value = (_key(own[0][0]), own[2]) if text[opening] == "{" else (len(members), own[0])
                comma = token.start() if token[0] == "," else None
                members.append(_Member(key, own[0].start(), value.start(), own[-1].end(), comma))
            if token[0] != ",":
                return members, token.start()
            own = []
            continue
        before, depth = depth, depth + (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if 0 in (before, depth):
            own.append(token)
    raise ValueError("a bracket is never closed")


def _key(token: str) -> str:
    if "\\" not in token:
        return token[1:-1] if token[0] in "\"'" else token
    import json5

    return str(next(iter(json5.loads(f"{{{token}: 0}}"))))


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if not token[1])
