"""The record of what `init` has put in place, from which it is updated, checked and removed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from extractor.core import files, keys
from extractor.core.errors import ExtractorError, explain
from extractor.core.workspace import Workspace, chosen_pointer, chosen_root, config_folder
from extractor.setup.additions import (
    Addition,
    Block,
    Folder,
    Hooks,
    JsonServer,
    ListedPlugin,
    PluginFiles,
    Skill,
    TomlServer,
    YamlServer,
)
from extractor.setup.editing import FileEditor
from extractor.setup.schedulers import SCHEDULERS, Job, job_name

_ADDITIONS: list[type[Addition]] = [
    Block,
    Folder,
    Hooks,
    JsonServer,
    ListedPlugin,
    PluginFiles,
    Skill,
    TomlServer,
    YamlServer,
    *SCHEDULERS.values(),
]
_KINDS = {kind.__name__: kind for kind in _ADDITIONS}


class Receipt:
    def __init__(self) -> None:
        self.path = config_folder() / "installed.json"
        try:
            saved = json.loads(self.path.read_bytes()) if self.path.exists() else {"pieces": [], "made": []}
            self.additions: list[Addition] = [_KINDS[each.pop("kind")](**each) for each in saved["pieces"]]
            self._editor = FileEditor(set(saved["made"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ExtractorError(
                f"{self.path}, the record of what `init` set up, is damaged. Delete it and run `extractor init` again."
            ) from error

    def install(self, addition: Addition) -> bool:
        """Returns whether that changed a file."""
        others = [each for each in self.additions if (type(each), each.place) != (type(addition), addition.place)]
        writes = self._editor.writes
        addition.install(self._editor)
        was_there_unrecorded = others == self.additions and writes == self._editor.writes
        if was_there_unrecorded and not isinstance(addition, Job):
            self._editor.adopt(addition.path)
        self.additions = [*others, addition]
        self._save()
        return writes != self._editor.writes

    def remove(self, addition: Addition) -> None:
        addition.remove(self._editor)
        self._editor.end_adoption(addition.path)
        self.additions.remove(addition)
        self._save()

    def _save(self) -> None:
        additions = sorted(self.additions, key=lambda addition: addition.place)
        saved = {
            "pieces": [{"kind": type(addition).__name__, **asdict(addition)} for addition in additions],
            "made": sorted(self._editor.made),
        }
        files.replace_file(self.path, json.dumps(saved, indent=2).encode(), mode=0o600)


@dataclass(slots=True)
class Outcome:
    done: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    over_budget: bool = False  # the cap stopped a backfill

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One step's failure is reported, and the others go on."""
        try:
            yield
        except (ExtractorError, OSError) as error:
            self.errors.append(explain(error, None))


def installed(root: Path | None) -> list[Addition]:
    """What is in place for one workspace, or for all."""
    return [each for each in Receipt().additions if root is None or Path(each.workspace).resolve() == root.resolve()]


def remove_all(root: Path | None) -> Outcome:
    """What cannot be taken out stays on the receipt, for the next try."""
    outcome, receipt = Outcome(), Receipt()
    if chosen_pointer().exists() and not receipt.path.exists():
        outcome.notes.append(
            f"There is no {receipt.path}, the record of what was set up. If a job, hook or skill is still in place, "
            "run `extractor init` as before, which finds it, and then this again."
        )
    for addition in installed(root):
        with outcome.attempt():
            receipt.remove(addition)
            outcome.done.append(addition.label)
    chosen = chosen_root()
    if chosen and (root is None or chosen.resolve() == root.resolve()):
        chosen_pointer().unlink()
        outcome.notes.append(f"The memory and its settings stay in {chosen}.")
    if not receipt.additions and not chosen_pointer().exists():
        if keys.keys_file().exists():
            keys.keys_file().unlink()
            outcome.done.append(f"the key in {keys.keys_file()}")
        receipt.path.unlink(missing_ok=True)
        with suppress(OSError):
            config_folder().rmdir()
    return outcome


def installed_jobs(receipt: Receipt, workspace: Workspace) -> list[Job]:
    return [
        addition
        for addition in receipt.additions
        if isinstance(addition, Job) and addition.place == job_name(workspace.root)
    ]
