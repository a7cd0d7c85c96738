"""The things that `init` puts into other programs. Each can be installed twice, and removed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from extractor.agents.shared.agent import usual_server
from extractor.core import system
from extractor.core.workspace import APP_NAME
from extractor.setup.editing import FileEditor, JsonFile, LeftAlone
from extractor.setup.yaml_file import YamlFile

_HOOK_SECONDS = 20
_HOOK_ENDING = f" || true # {APP_NAME}"  # a broken install must not fail a turn; the comment marks it as ours
_HOOK_ENDING_ON_WINDOWS = f" --added-by {APP_NAME}"  # its three shells share neither `||` nor a comment
_SET_ASIDE = ".before-init"
_NAME_TAKEN = f"it has another MCP server called {APP_NAME}"


@dataclass(frozen=True)
class Addition(ABC):
    """Its fields are plain JSON values, for the receipt."""

    label: str
    workspace: str
    place: str  # a newer addition for the same place replaces this one

    @property
    def path(self) -> Path:
        return Path(self.place)

    @abstractmethod
    def install(self, editor: FileEditor) -> None: ...

    @abstractmethod
    def remove(self, editor: FileEditor) -> None: ...


@dataclass(frozen=True)
class Block(Addition):
    """Lines between two marks, in a text file."""

    text: str
    comment: str  # the file's form of a comment, with {} for its words

    def install(self, editor: FileEditor) -> None:
        old = editor.read(self.path)
        newline = "\r\n" if "\r\n" in old else "\n"
        block = "\n".join([self._mark("begin"), self.text, self._mark("end"), ""]).replace("\n", newline)
        before, after = self._around(old) or (old and old + newline, "")
        editor.write(self.path, before + block + after)

    def remove(self, editor: FileEditor) -> None:
        if around := self._around(editor.read(self.path)):
            before, after = around
            shorter = before.removesuffix("\n").removesuffix("\r")
            editor.write_rest(self.path, (before if after and not shorter.endswith("\n") else shorter) + after)

    def _mark(self, word: str) -> str:
        return self.comment.format(f"{APP_NAME}: {word}")

    def _around(self, text: str) -> tuple[str, str] | None:
        begin, end = self._mark("begin"), self._mark("end")
        if begin not in text and end not in text:
            return None
        if (text.count(begin), text.count(end)) != (1, 1) or text.index(end) < text.index(begin):
            raise LeftAlone(self.path, f"it must have `{begin}` and then `{end}` once each, or neither")
        return text.partition(begin)[0], text.partition(end)[2].removeprefix("\r").removeprefix("\n")


@dataclass(frozen=True)
class Skill(Addition):
    """A folder of files. Those of an earlier skill of the same name are set aside, and put back on removal."""

    files: dict[str, str]

    def install(self, editor: FileEditor) -> None:
        for name, text in self.files.items():
            path, aside = self.path / name, self.path / f"{name}{_SET_ASIDE}"
            if path.exists() and path.read_bytes() == text.encode():
                editor.claim(path)  # ours, even if the receipt was lost
            elif path.exists() and not editor.owns(path) and not aside.exists():
                path.rename(aside)
            editor.write(path, text, mode=0o777 if text.startswith("#!") else 0o666)

    def remove(self, editor: FileEditor) -> None:
        for name in self.files:
            path, aside = self.path / name, self.path / f"{name}{_SET_ASIDE}"
            if aside.exists():
                aside.replace(path)
                editor.release(path)
            elif editor.owns(path):
                editor.delete(path)


@dataclass(frozen=True)
class Folder(Addition):
    """An empty folder. It stays once something has been put into it."""

    def install(self, editor: FileEditor) -> None:
        editor.make_folder(self.path)

    def remove(self, editor: FileEditor) -> None:
        editor.remove_empty_folders(self.path)


@dataclass(frozen=True)
class JsonServer(Addition):
    """An MCP server in an agent's JSON settings."""

    command: list[str]
    section: list[str]
    json5: bool
    entry: dict[str, Any] | None = None  # the first release's receipts have only the command

    def install(self, editor: FileEditor) -> None:
        file, keys = self._open(editor), [*self.section, APP_NAME]
        old, new = file.get(keys, dict), self.entry or usual_server(self.command)
        if old and old | new != old and not editor.owns(self.path, *keys):
            raise LeftAlone(self.path, _NAME_TAKEN)
        if old | new != old:
            file.put(keys, old | new)
            file.save()

    def remove(self, editor: FileEditor) -> None:
        file, keys = self._open(editor), [*self.section, APP_NAME]
        if file.get(keys, dict):
            file.drop(keys)
            file.save()

    def _open(self, editor: FileEditor) -> JsonFile:
        return JsonFile(self.path, editor, json5=self.json5)


@dataclass(frozen=True)
class YamlServer(JsonServer):
    def _open(self, editor: FileEditor) -> JsonFile:
        return YamlFile(self.path, editor)


@dataclass(frozen=True)
class TomlServer(Addition):
    """An MCP server in an agent's TOML settings. The agent rewrites them, moving comments about; so it has no marks."""

    command: list[str]
    table: str = "mcp_servers"  # the first release's receipts name none

    def install(self, editor: FileEditor) -> None:
        text, new = editor.read(self.path), usual_server(self.command)
        document = self._parse(text)
        if (old := document.get(self.table, {}).get(APP_NAME)) is None:
            text += self._table(text)
            self._parse(text)  # a table cannot be added to one that is written inline
            editor.claim(self.path, APP_NAME)
        elif {**old, **new} != old:
            if not editor.owns(self.path, APP_NAME):
                raise LeftAlone(self.path, _NAME_TAKEN)
            old.update(new)
            text = document.as_string()
        editor.write(self.path, text, mode=0o600)

    def remove(self, editor: FileEditor) -> None:
        text = editor.read(self.path)
        document = self._parse(text)
        if text.endswith(self._table(text)):
            editor.write_rest(self.path, text.removesuffix(self._table(text)))
        elif document.get(self.table, {}).pop(APP_NAME, None) is not None:
            editor.write_rest(self.path, document.as_string())
        editor.release(self.path, APP_NAME)

    def _table(self, beside: str) -> str:
        table = "\n" + tomlkit.dumps({self.table: {APP_NAME: usual_server(self.command)}})
        return table.replace("\n", "\r\n") if "\r\n" in beside else table

    def _parse(self, text: str) -> tomlkit.TOMLDocument:
        try:
            document = tomlkit.parse(text)
        except TOMLKitError as error:
            raise LeftAlone(self.path, f"it is not TOML that takes a [{self.table}.NAME] table ({error})") from error
        if not isinstance(document.get(self.table, {}), dict):
            raise LeftAlone(self.path, f"`{self.table}` is not a table")
        return document


@dataclass(frozen=True)
class Hooks(Addition):
    """An agent's hooks, in its settings. A time limit that the user has changed stays."""

    command: list[str]
    # The first release's receipts name none.
    events: list[str] = field(default_factory=lambda: ["SessionStart", "PreCompact", "Stop"])
    timeouts: dict[str, int] = field(default_factory=dict)  # by event
    arguments: dict[str, list[str]] = field(default_factory=dict)
    json5: bool = False
    flat: bool = False  # an event's hooks are in no groups, and the file has a version

    def install(self, editor: FileEditor) -> None:
        file = JsonFile(self.path, editor, json5=self.json5)
        if self.flat and "version" not in file.get([], dict):
            file.put(["version"], 1)
        for event in self.events:
            if not (keys := self._ours(file, event)):
                hook = {
                    "type": "command",
                    "command": self._line(event),
                    "timeout": self.timeouts.get(event, _HOOK_SECONDS),
                }
                file.put(
                    ["hooks", event, len(file.get(["hooks", event], list))], hook if self.flat else {"hooks": [hook]}
                )
            elif file.get(keys, dict)["command"] != self._line(event):
                file.put([*keys, "command"], self._line(event))
        file.save()

    def remove(self, editor: FileEditor) -> None:
        file = JsonFile(self.path, editor, json5=self.json5)
        for event in self.events:
            while keys := self._ours(file, event):
                shares_its_group = len(file.get(keys[:-1], list)) > 1
                file.drop(keys if self.flat or shares_its_group else keys[:-2])
        if list(file.get([], dict)) == ["version"] and editor.owns(self.path, "version"):
            file.drop(["version"])
        file.save()

    def lacks(self) -> list[str]:
        """The events whose hook is missing, or is not as `install` writes it."""
        file = JsonFile(self.path, FileEditor(), json5=self.json5)
        found = {event: self._ours(file, event) for event in self.events}
        return [
            event for event, keys in found.items() if not keys or file.get(keys, dict)["command"] != self._line(event)
        ]

    def _ours(self, file: JsonFile, event: str) -> list[str | int] | None:
        groups = range(len(file.get(["hooks", event], list)))
        lists: list[list[str | int]] = [["hooks", event, group, "hooks"] for group in groups]
        for keys in [["hooks", event]] if self.flat else lists:
            for index, hook in enumerate(file.get(keys, list)):
                if isinstance(hook, dict) and str(hook.get("command")).endswith(
                    (_HOOK_ENDING, _HOOK_ENDING_ON_WINDOWS)
                ):
                    return [*keys, index]
        return None

    def _line(self, event: str) -> str:
        ending = _HOOK_ENDING_ON_WINDOWS if system.WINDOWS else _HOOK_ENDING
        return system.command_line([*self.command, *self.arguments.get(event, ())]) + ending


@dataclass(frozen=True)
class PluginFiles(Skill):
    """A plugin, with the entry in the agent's settings that turns it on, if it needs one."""

    command: list[str]
    settings: str = ""
    keys: list[str] = field(default_factory=list)
    entry: dict[str, Any] = field(default_factory=dict)
    allow_list: list[str] = field(default_factory=list)

    def install(self, editor: FileEditor) -> None:
        if not self.settings:
            super().install(editor)
            return
        file = self._switched_on(editor)  # settings that are not understood stop it before any file is written
        super().install(editor)
        file.save()

    def remove(self, editor: FileEditor) -> None:
        if self.settings:
            file = JsonFile(Path(self.settings), editor, json5=True)
            allowed = self._allowed(file)
            if self.keys[-1] in allowed and len(allowed) > 1:  # an empty list would allow every plugin
                file.drop([*self.allow_list, allowed.index(self.keys[-1])])
            if file.get(self.keys, dict):
                file.drop(self.keys)
            file.save()
        super().remove(editor)

    def lacks(self) -> list[str]:
        """The files that are missing, or are not as `install` writes them."""
        editor = FileEditor()
        names = [name for name, text in self.files.items() if editor.read(self.path / name) != text]
        return [*names, self.settings] if self.settings and self._switched_on(editor).is_changed else names

    def _switched_on(self, editor: FileEditor) -> JsonFile:
        file = JsonFile(Path(self.settings), editor, json5=True)
        file.merge(self.keys, self.entry)
        if (allowed := self._allowed(file)) and self.keys[-1] not in allowed:
            file.put([*self.allow_list, len(allowed)], self.keys[-1])
        return file

    def _allowed(self, file: JsonFile) -> list[Any]:
        return file.get(self.allow_list, list) if self.allow_list else []


@dataclass(frozen=True)
class ListedPlugin(PluginFiles):
    """One that is turned on by its name, in a list in YAML settings."""

    def remove(self, editor: FileEditor) -> None:
        file, (*keys, name) = YamlFile(Path(self.settings), editor), self.keys
        if name in (listed := file.get(keys, list)):
            file.drop([*keys, listed.index(name)])
            file.save()
        Skill.remove(self, editor)

    def _switched_on(self, editor: FileEditor) -> JsonFile:
        file, (*keys, name) = YamlFile(Path(self.settings), editor), self.keys
        if name not in (listed := file.get(keys, list)):
            file.put([*keys, len(listed)], name)
        return file
