"""extractor.toml as a file: finding it, parsing it, and pointing at the line that is wrong.

No message quotes a line, since a line may hold a password.
"""

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from extractor.core import files
from extractor.core.errors import UsageError

SETTINGS_NAME = "extractor.toml"
LARGEST_BYTES = 256 * 1024  # room for the prices of some thousand models
DEEPEST_KEY = 20  # dotted parts; ours have three, and the parser's time grows with their square

_MISNAMED = r"(?i)\.?extractor\.toml(?:\.txt|\.toml|\.rtf)?"
# By what the faulty line holds. The first that fits is shown.
_ADVICE = (
    ("[“”„‘’«»]", 'It has curly quotes. Retype them as straight ones, as in model = "local".'),
    ("[\u00a0\u200b\u202f\u3000\ufeff]", "It has an invisible character, such as a no-break space. Retype the line."),
    (r'^[^"]*"[^"\\]*\\', "Put a path with backslashes in single quotes, or write it with forward slashes."),
    (
        r"(?i)=\s*+(?:(?:us)?\$|usd|\.\d|\d[\d.]*+(?:,|\s*+(?:\$|usd|dollar))|\d++\.(?!\d))",
        "Write a bare number, with a point between digits and no currency, as in daily_budget_usd = 2.00.",
    ),
    (r"(?i)=\s*+(?:true|false|yes|no|on|off)\s*+(?:#|$)", "Write true or false, in small letters."),
    (r"^\s*(?://|;)", "A comment starts with #."),
    (r"^\s*\[", 'A table starts with a line like [dream] or [prices."openai/gpt-4.1"].'),
    (r"^[^=]*:", 'Put = between a setting and its value, as in model = "local".'),
)
_USUAL_ADVICE = 'Each line is like model = "local", concurrency = 4 or sessions = ["one", "two"]: text needs quotes.'


def find(folder: Path) -> Path | None:
    """The folder's settings file, or else one that was meant to be it, like `extractor.toml.txt`."""
    if os.path.lexists(path := folder / SETTINGS_NAME):  # a broken link too
        return path
    try:
        return next((each for each in folder.iterdir() if re.fullmatch(_MISNAMED, each.name)), None)
    except OSError:  # there is no such folder, or it cannot be listed
        return None


class SettingsFile:
    def __init__(self, path: Path) -> None:
        """Raises UsageError unless it has the right name, can be read and is TOML."""
        if path.name != SETTINGS_NAME:
            raise UsageError(f"{path} is not read, and so its settings would not hold. Rename it to {SETTINGS_NAME}.")
        if path.exists() and path.stat().st_size > LARGEST_BYTES:
            raise UsageError(f"{path} is over the limit of {LARGEST_BYTES // 1024} KB. Keep only settings in it.")
        self._path = path
        text = files.read_text(path)
        self._lines = text.split("\n")
        self.values = self._parse(text)

    def place_of(self, keys: Sequence[str]) -> str:
        """The file and the line of a key, given after the tables that hold it."""
        index = 0
        for key in map(re.escape, keys):
            sets_it = re.compile(rf"""[^#]*?(?<![\w-]){key}["']?\s*+[=.]|\s*+\[[^#]*?(?<![\w-]){key}["']?\s*+\]""")
            index = next((at for at in range(index, len(self._lines)) if sets_it.match(self._lines[at])), index)
        return f"{self._path}, line {index + 1}"

    def _parse(self, text: str) -> dict[str, Any]:
        if deep := re.search(rf"""(?:\.[ \t]*+[\w"'-]++[ \t]*+){{{DEEPEST_KEY}}}""", text):
            line = text.count("\n", 0, deep.start()) + 1
            raise UsageError(f"{self._path}, line {line}: a key has over {DEEPEST_KEY} dotted parts. Remove the line.")
        try:
            return tomllib.loads(text)
        except RecursionError as error:
            raise UsageError(f"{self._path} has brackets inside hundreds of others. No setting takes that.") from error
        except ValueError as error:
            raise UsageError(self._explain(str(error))) from error

    def _explain(self, complaint: str) -> str:
        cause, _, where = complaint.partition(" (at ")
        if found := re.match(r"line (\d+)", where):
            number = int(found[1])
        else:  # at the end of the file
            number = max(number for number, line in enumerate(self._lines, 1) if line.strip())
        if re.search("twice|overwrite|Duplicate", cause):
            advice = "It sets something that an earlier line has set. Keep one of them."
        elif cause == "Unclosed array":
            advice = 'A list here or just above lacks a comma or its closing bracket. Write it like ["one", "two"].'
        else:
            advice = next((text for sign, text in _ADVICE if re.search(sign, self._lines[number - 1])), _USUAL_ADVICE)
        return f"{self._path}, line {number} is not valid TOML ({cause}). {advice}"
