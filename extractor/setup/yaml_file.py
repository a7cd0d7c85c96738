"""Changes one member of an agent's YAML settings. The parser says where things are, and every other byte stays."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode

from extractor.setup.editing import JsonFile, Key, LeftAlone

_STEP = 2


class YamlFile(JsonFile):
    """A value is written as JSON on one line, which is YAML too."""

    when_empty = ""

    def parse(self, text: str) -> Any:
        try:
            value = YAML(typ="safe", pure=True).load(text)
        except (YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)  # its message quotes the file, which may hold keys
            where = f" (line {mark.line + 1})" if mark else ""
            raise LeftAlone(self._path, f"it is not valid YAML, or has a key twice{where}") from error
        return {} if value is None else value

    def with_member(self, keys: Sequence[Key], value: object) -> str:
        return self._edited(keys, value, lambda: self._with_value(keys, value))

    def without_member(self, keys: Sequence[Key]) -> str:
        return self._edited(keys, None, lambda: _without(self._text, keys))

    def _with_value(self, keys: Sequence[Key], value: object) -> str:
        text, old = self._text, self._find(keys[:-1]) or {}
        if isinstance(keys[-1], str) and keys[-1] in old:
            if old[keys[-1]] is None and not value:  # `key: null`, which is about to get members
                null = _member(text, keys)[1]
                return text[: null.start_mark.index] + text[null.end_mark.index :]
            text = _without(text, keys)
        return _with(text, keys, value)

    def _edited(self, keys: Sequence[Key], value: object, edit: Callable[[], str]) -> str:
        """Through an alias, a member is not where it seems to be, and an edit would show in other places too."""
        self._find(keys[:-1] if isinstance(keys[-1], int) else keys)  # refuses another shape
        with suppress(KeyError):
            text = edit()
            if _without_empty(self.parse(text)) == _without_empty(_changed(self._value, keys, value)):
                return text
        if "\r" in self._text and "\n" not in self._text:
            raise LeftAlone(self._path, "its lines end in CR alone")
        raise LeftAlone(self._path, f"`{keys[0]}` shares its value with another key, through an anchor")


def _changed(container: Any, keys: Sequence[Key], value: object) -> Any:
    if not keys:
        return value
    if isinstance(keys[0], int):
        items = container or []
        return [*items[: keys[0]], value, *items[keys[0] + 1 :]]
    return {**(container or {}), keys[0]: _changed((container or {}).get(keys[0]), keys[1:], value)}


def _without_empty(value: Any) -> Any:
    """`key:` with nothing after it stands for any empty container."""
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _without_empty(each)) is not None} or None
    if isinstance(value, list):
        return [kept for each in value if (kept := _without_empty(each)) is not None] or None
    return value


def _members(container: Node) -> list[tuple[Node, Node]]:
    """Where each begins, and its value."""
    return list(container.value) if isinstance(container, MappingNode) else [(each, each) for each in container.value]


def _member(text: str, keys: Sequence[Key]) -> tuple[Node, Node]:
    name = node = YAML(typ="safe", pure=True).compose(text)
    for key in keys:
        members = _members(node)
        name, node = members[key] if isinstance(key, int) else {str(each[0].value): each for each in members}[key]
    return name, node


def _with(text: str, keys: Sequence[Key], value: object) -> str:
    (name, container), key = _member(text, keys[:-1]), keys[-1]
    written, newline = json.dumps(value, ensure_ascii=False), "\r\n" if "\r\n" in text else "\n"
    if not isinstance(container, CollectionNode):  # nothing yet
        end, column = (_line_end(text, name, name), name.start_mark.column + _STEP) if keys[:-1] else (len(text), 0)
    elif container.flow_style:
        member, members = written if isinstance(key, int) else f"{json.dumps(key)}: {written}", _members(container)
        end = members[-1][1].end_mark.index if members else container.end_mark.index - 1
        return f"{text[:end]}{', ' if members else ''}{member}{text[end:]}"
    else:
        end, column = _line_end(text, name, container), _column(text, container)
    line = " " * column + ("-" if isinstance(key, int) else f"{key}:") + (f" {written}" if value else "")
    is_open = end > 0 and text[end - 1] != "\n"  # the file's last line, without its end
    return text[:end] + (newline + line if is_open else line + newline) + text[end:]


def _without(text: str, keys: Sequence[Key]) -> str:
    container, (name, node) = _member(text, keys[:-1])[1], _member(text, keys)
    start, end = name.start_mark.index, node.end_mark.index
    if isinstance(container, CollectionNode) and container.flow_style:
        before = text[:start].rstrip()
        if before.endswith(","):
            return before[:-1] + text[end:]
        return text[:start] + text[end:].lstrip(" ").removeprefix(",").lstrip(" ")
    before, end = text[: text.rfind("\n", 0, start) + 1], _line_end(text, name, node)
    return (before if text[end - 1] == "\n" else before.removesuffix("\n").removesuffix("\r")) + text[end:]


def _column(text: str, container: Node) -> int:
    """Of a block's keys or dashes."""
    first = _members(container)[0][0].start_mark.index
    line = text[text.rfind("\n", 0, first) + 1 : first + 1]
    return len(line) - len(line.lstrip(" "))


def _line_end(text: str, name: Node, node: Node) -> int:
    """After the line of a value's last word. The comments that follow belong to what comes next."""
    while isinstance(node, CollectionNode) and not node.flow_style:
        name, node = _members(node)[-1]
    is_missing = isinstance(node, ScalarNode) and not node.value and not node.style
    last = name.end_mark.index if is_missing else max(node.end_mark.index, name.end_mark.index)
    return text.find("\n", last - 1) + 1 or len(text)
