"""`init --remove`: everything on the receipt goes, and the memory stays."""

from contextlib import suppress
from pathlib import Path

from extractor.core import keys
from extractor.core.workspace import chosen_pointer, chosen_root, config_folder
from extractor.setup.outcome import Outcome
from extractor.setup.pieces import Piece
from extractor.setup.receipt import Receipt


def installed(root: Path | None) -> list[Piece]:
    """What is in place for one workspace, or for all."""
    return [each for each in Receipt().pieces if root is None or Path(each.workspace).resolve() == root.resolve()]


def remove(root: Path | None) -> Outcome:
    """What cannot be taken out stays on the receipt, for the next try."""
    outcome, receipt = Outcome(), Receipt()
    if chosen_pointer().exists() and not receipt.path.exists():
        outcome.notes.append(
            f"There is no {receipt.path}, the record of what was set up. If a job, hook or skill is still in place, "
            "run `extractor init` as before, which finds it, and then this again."
        )
    for piece in installed(root):
        with outcome.attempt():
            receipt.remove(piece)
            outcome.done.append(piece.label)
    chosen = chosen_root()
    if chosen and (root is None or chosen.resolve() == root.resolve()):
        chosen_pointer().unlink()
        outcome.notes.append(f"The memory and its settings stay in {chosen}.")
    if not receipt.pieces and not chosen_pointer().exists():
        if keys.keys_file().exists():
            keys.keys_file().unlink()
            outcome.done.append(f"the key in {keys.keys_file()}")
        receipt.path.unlink(missing_ok=True)
        with suppress(OSError):
            config_folder().rmdir()
    return outcome
