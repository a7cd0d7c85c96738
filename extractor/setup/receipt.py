"""The record of what `init` has put in place, from which it is updated, checked and removed."""

import json
from dataclasses import asdict

from extractor.core import files
from extractor.core.errors import ExtractorError
from extractor.core.workspace import config_folder
from extractor.setup.footprint import Footprint
from extractor.setup.pieces import Block, Folder, Hooks, JsonServer, Piece, Skill, TomlServer
from extractor.setup.schedulers import SCHEDULERS, Job

_PIECES: list[type[Piece]] = [Block, Folder, Hooks, JsonServer, Skill, TomlServer, *SCHEDULERS.values()]
_KINDS = {kind.__name__: kind for kind in _PIECES}


class Receipt:
    def __init__(self) -> None:
        self.path = config_folder() / "installed.json"
        try:
            saved = json.loads(self.path.read_bytes()) if self.path.exists() else {"pieces": [], "made": []}
            self.pieces: list[Piece] = [_KINDS[each.pop("kind")](**each) for each in saved["pieces"]]
            self._footprint = Footprint(set(saved["made"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ExtractorError(
                f"{self.path}, the record of what `init` set up, is damaged. Delete it and run `extractor init` again."
            ) from error

    def install(self, piece: Piece) -> None:
        others = [each for each in self.pieces if (type(each), each.place) != (type(piece), piece.place)]
        writes = self._footprint.writes
        piece.install(self._footprint)
        was_there_unrecorded = others == self.pieces and writes == self._footprint.writes
        if was_there_unrecorded and not isinstance(piece, Job):
            self._footprint.adopt(piece.path)
        self.pieces = [*others, piece]
        self._save()

    def remove(self, piece: Piece) -> None:
        piece.remove(self._footprint)
        self._footprint.end_adoption(piece.path)
        self.pieces.remove(piece)
        self._save()

    def _save(self) -> None:
        pieces = sorted(self.pieces, key=lambda piece: piece.place)
        saved = {
            "pieces": [{"kind": type(piece).__name__, **asdict(piece)} for piece in pieces],
            "made": sorted(self._footprint.made),
        }
        files.replace_file(self.path, json.dumps(saved, indent=2).encode(), mode=0o600)
