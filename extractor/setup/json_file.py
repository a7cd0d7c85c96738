"""Another program's JSON settings, changed one member at a time."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from extractor.setup import json_text
from extractor.setup.footprint import Footprint, LeftAlone
from extractor.setup.json_text import Key

_Container = TypeVar("_Container", dict[str, Any], list[Any])


class JsonFile:
    def __init__(self, path: Path, footprint: Footprint, *, json5: bool = False) -> None:
        self._path, self._footprint, self._json5 = path, footprint, json5
        text = footprint.read(path)
        self._take(text if text.strip() else "{}\n")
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
            self._footprint.claim(self._path, *keys)
        self._take(json_text.put(self._text, keys, value))

    def drop(self, keys: Sequence[Key]) -> None:
        """With the containers that were made for it, if they are now empty."""
        self._take(json_text.drop(self._text, keys))
        self._footprint.release(self._path, *keys)
        if keys[:-1] and not self._find(keys[:-1]) and self._footprint.owns(self._path, *keys[:-1]):
            self.drop(keys[:-1])

    def save(self) -> None:
        if self._text == self._saved:
            return
        if self._value:
            self._footprint.write(self._path, self._text, mode=0o600)
        else:
            self._footprint.write_rest(self._path, self._text)

    def _find(self, keys: Sequence[Key]) -> Any:
        found = self._value
        for depth, key in enumerate(keys):
            if not isinstance(found, dict if isinstance(key, str) else list):
                raise self._wrong_shape(keys[:depth])
            if (found := found.get(key) if isinstance(found, dict) else found[int(key)]) is None:
                break
        return found

    def _take(self, text: str) -> None:
        import json5

        try:
            try:
                self._value = json.loads(text)
            except json.JSONDecodeError:
                if not self._json5:
                    raise
                self._value = json5.loads(text)
        except (ValueError, RecursionError) as error:
            raise LeftAlone(self._path, f"it is not valid JSON ({error})") from error
        if not isinstance(self._value, dict):
            raise self._wrong_shape([])
        self._text = text

    def _wrong_shape(self, keys: Sequence[Key]) -> LeftAlone:
        name = f"`{'.'.join(map(str, keys))}`" if keys else "its top level"
        return LeftAlone(self._path, f"{name} is not of the kind that its program documents")
