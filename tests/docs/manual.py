"""The README and the pages under docs/, taken apart."""

import re
from argparse import SUPPRESS
from dataclasses import dataclass
from pathlib import Path

from extractor.cli.dispatch import parser_for

ROOT = Path(__file__).parent.parent.parent
SHORT_FORMS = ("extract", "budget")

_FENCED = re.compile(r"^ *```(?P<language>\S*)(?: file=(?P<file>\S+))?\n(?P<text>.*?)^ *```\n", re.M | re.S)
_HEADING = re.compile(r"^#+ (.+)\n", re.M)


@dataclass(frozen=True)
class Block:
    """A fenced block. One that opens with "```json file=NAME" is saved as NAME for the page's later examples."""

    language: str
    file: str | None
    text: str


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.name

    @property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    @property
    def blocks(self):
        return [Block(**match.groupdict()) for match in _FENCED.finditer(self.text)]

    @property
    def prose(self):
        return _FENCED.sub("", self.text)

    @property
    def sections(self):
        """The prose under each heading."""
        _, *parts = _HEADING.split(self.prose)
        return dict(zip(parts[::2], parts[1::2], strict=True))

    @property
    def anchors(self):
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in self.sections}


README = Page(ROOT / "README.md")
MANUAL = {path.stem: Page(path) for path in sorted((ROOT / "docs").glob("*.md"))}
PAGES = [README, *MANUAL.values()]


def code_spans(prose):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


def table_rows(prose):
    """The cells of each row, without the tables' heads."""
    bodies = re.findall(r"^\|---.*\n((?:\|.*\n)+)", prose, re.M)
    return [row.strip("| ").split(" | ") for body in bodies for row in body.replace("| |", "|  |").splitlines()]


def flags(command):
    """Those that its --help shows."""
    actions = parser_for(command)._actions
    return {flag for action in actions if action.help != SUPPRESS for flag in action.option_strings}


def command_words(words):
    """The command and its arguments in a shell line that calls us, else None."""
    if words[0] in SHORT_FORMS:
        return words
    ours = [place for place, word in enumerate(words) if word == "extractor" or word.endswith("/extractor")]
    return words[ours[0] + 1 :] if ours and (ours[0] == 0 or words[ours[0] - 1] == "--") else None
