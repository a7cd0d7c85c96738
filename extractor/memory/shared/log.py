"""A machine's log: one small file for each change that it made.

A file is named by its content and never changes, so none has two writers, and half of one is known by its name.
To erase words, any machine puts a file without them in the old one's place. Two that do so write the same bytes.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final

import msgspec

from extractor.core import files
from extractor.core.records import Fact, Role

FORMAT: Final = 1
MACHINE = "[0-9a-f]{8}"
_NAME = re.compile(rf"({MACHINE}-\d+-[0-9a-f]{{4}})-([0-9a-f]{{12}})")  # a sync tool's copy has more behind this

Vector = Mapping[str, int]  # how far each machine's log has been read


class Version(msgspec.Struct, frozen=True, omit_defaults=True):
    """A fact as a machine left it."""

    id: str
    fact: Fact | None = None  # None: an undo has removed it
    line: str = ""
    claim: str = ""  # as it was first stated
    edited: bool = False  # the user gave it these words
    copied: bool = False  # it was read from a copy of learned.md that may be another machine's
    derived: bool = False  # the merge rule made it so


class Cite(msgspec.Struct, frozen=True, array_like=True):
    """Evidence without its words."""

    source: str
    role: Role
    at: datetime


class Forgetting(msgspec.Struct, frozen=True, omit_defaults=True):
    ids: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    kept_out: tuple[tuple[str | int, ...], ...] = ()  # turns, lines and sessions, as in core/forgotten.py


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int
    machine: Annotated[str, msgspec.Meta(pattern=f"^{MACHINE}$")]
    number: Annotated[int, msgspec.Meta(ge=1)]
    salt: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{4}$")]  # a machine restored from a backup repeats numbers
    host: str
    at: datetime  # only for people: no rule reads a machine's clock
    seen: dict[str, int]
    versions: tuple[Version, ...] = ()
    cites: dict[str, dict[str, Cite | None]] = {}  # by fact and turn; None takes one back
    forgetting: Forgetting = Forgetting()
    rejected: tuple[tuple[str, str], ...] = ()  # the id and kind of each proposal
    projects: tuple[tuple[str, str, str], ...] = ()  # scope, remote and first commit
    spent: dict[str, int] = {}  # micro-dollars, by day

    @property
    def key(self) -> str:
        return f"{self.machine}-{self.number:06}-{self.salt}"

    def is_within(self, vector: Vector) -> bool:
        return self.number <= vector.get(self.machine, 0)

    def follows(self, other: "Entry") -> bool:
        return other.is_within(self.seen)


class _Header(msgspec.Struct):
    format: int


_DECODER = msgspec.json.Decoder(Entry)


def encode(entry: Entry) -> bytes:
    return msgspec.json.encode(entry, order="deterministic")


def decode(content: bytes) -> Entry:
    return _DECODER.decode(content)


def vector_of(entries: Iterable[Entry]) -> dict[str, int]:
    vector: dict[str, int] = {}
    for entry in entries:
        vector[entry.machine] = max(entry.number, vector.get(entry.machine, 0))
    return vector


class Erasures:
    """A `forget` reaches every entry that was made without knowing of it. A fact that is told again later stays."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_id: dict[str, list[Entry]] = {}
        self._by_claim: dict[str, list[Entry]] = {}
        for entry in entries:
            for id in entry.forgetting.ids:
                self._by_id.setdefault(id, []).append(entry)
            for claim in entry.forgetting.claims:
                self._by_claim.setdefault(claim, []).append(entry)

    @property
    def ids(self) -> Collection[str]:
        return self._by_id.keys()

    @property
    def has_claims(self) -> bool:
        return bool(self._by_claim)

    def reach_claim(self, claim: str, entry: Entry) -> bool:
        return not all(map(entry.follows, self._by_claim.get(claim, ())))

    def cut(self, entry: Entry) -> Entry:
        """The same entry if nothing in it is forgotten."""
        ids = {*(version.id for version in entry.versions), *entry.cites} & self._by_id.keys()
        if not (gone := {id for id in ids if not all(map(entry.follows, self._by_id[id]))}):
            return entry
        return msgspec.structs.replace(
            entry,
            versions=tuple(version for version in entry.versions if version.id not in gone),
            cites={id: cites for id, cites in entry.cites.items() if id not in gone},
        )


# The folder.


@dataclass(slots=True)
class Arrivals:
    """The files in the folder that a store does not hold, byte for byte."""

    sizes: dict[str, int]  # of all its files, by name
    whole: dict[Path, Entry] = field(default_factory=dict)
    partial: list[Path] = field(default_factory=list)
    too_new: list[Path] = field(default_factory=list)

    def following(self, known: Collection[Entry]) -> list[Entry]:
        """The new entries that go on from these without a gap."""
        vector, found = vector_of(known), {entry.key: entry for entry in known}
        new = []
        for entry in sorted(self.whole.values(), key=lambda entry: entry.number):
            if entry.key not in found and entry.number <= vector.get(entry.machine, 0) + 1:
                found[entry.key] = entry
                vector[entry.machine] = max(entry.number, vector.get(entry.machine, 0))
                new.append(entry)
        return new


def file_name(key: str, content: bytes) -> str:
    return f"{key}-{_digest(content)}.json"


def key_in(path: Path) -> str | None:
    name = _NAME.match(path.name)
    return name[1] if name else None


def listing(folder: Path) -> str:
    """It changes whenever a file comes, goes or grows."""
    return _listing(dict(_sizes(folder)))


def read_arrivals(folder: Path, held: Mapping[str, bytes]) -> Arrivals:
    """`held` has the content of the store's entries, by key."""
    found, known = (
        Arrivals(dict(_sizes(folder))),
        {(file_name(key, content), len(content)) for key, content in held.items()},
    )
    for name, _ in sorted(found.sizes.items() - known):
        path = folder / name
        content = (files.read_if_present(path) or b"").strip()  # git or an editor may add a line end
        try:
            if _digest(content) not in name:
                found.partial.append(path)
            elif msgspec.json.decode(content, type=_Header).format > FORMAT:
                found.too_new.append(path)
            else:
                found.whole[path] = decode(content)
        except msgspec.DecodeError:
            found.partial.append(path)
    return found


def tidy(folder: Path, held: Mapping[str, bytes], arrivals: Arrivals, erasures: Erasures, mode: int) -> str:
    """Leave one whole file for each entry, and none with forgotten words. Returns the listing that this leads to."""
    others = [(entry.key, encode(erasures.cut(entry))) for entry in arrivals.whole.values()]
    # Another form of an entry was cut by a `forget` that has yet to arrive, so ours must not come back.
    contents = [*others, *((key, held[key]) for key in held.keys() - dict(others).keys())]
    wanted = {file_name(key, content): content for key, content in contents}
    sizes, keys = dict(arrivals.sizes), {key for key, _ in contents}
    for name in wanted.keys() - (sizes.keys() - {path.name for path in arrivals.partial}):
        files.replace_file(folder / name, wanted[name], mode=mode)
        sizes[name] = len(wanted[name])
    for name in sizes.keys() - wanted.keys():
        if key_in(folder / name) in keys:
            (folder / name).unlink(missing_ok=True)
            del sizes[name]
    return _listing(sizes)


def _listing(sizes: Mapping[str, int]) -> str:
    return _digest(repr(sorted(sizes.items())).encode())


def _sizes(folder: Path) -> Iterator[tuple[str, int]]:
    with suppress(FileNotFoundError), os.scandir(folder) as found:
        for each in found:
            if _NAME.match(each.name):
                with suppress(FileNotFoundError):  # the sync tool is at work
                    yield each.name, each.stat().st_size


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
