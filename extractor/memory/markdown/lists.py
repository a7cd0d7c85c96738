"""The user's own lists, as a Markdown parser reads them: how far each item runs, and what it stands under."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from extractor.memory.markdown.lines import BULLET, is_lead_in, opens_with_triple, stands_alone

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |$)|={7}$")

_ITEM = re.compile(rf"[ \t\u00a0]*+{BULLET}")
_DEEPEST = 100  # in the parser's levels, of which a list in a list takes two
_BREAK, _LEAD_IN, _TEXT, _FENCE = "***", "# lead-in", "text", ("```", "~~~")


@dataclass(slots=True)
class Item:
    start: int
    stop: int  # the end of its own paragraphs, before any list or code inside it
    leads: list[range] = field(default_factory=list)  # the lines of each thing that it stands under, outermost first


def items(lines: Sequence[str]) -> Iterator[Item]:
    """Those that are wrapped or stand under something."""
    for offset, block in _blocks_with_lists(lines):
        for item in _parse(tuple(_deepened(map(_shape, block)))):
            leads = [range(lead.start + offset, lead.stop + offset) for lead in item.leads]
            yield Item(item.start + offset, item.stop + offset, leads)


def one_item_a_line(lines: list[str], ends: list[str]) -> tuple[list[str], list[str]]:
    """The same text, with each wrapped item as one line that holds its line breaks."""
    joined: list[str] = []
    joined_ends: list[str] = []
    done = 0
    for item in items(lines):
        if item.stop - item.start > 1 and not opens_with_triple(lines[item.start]):
            inner = "".join(lines[index] + ends[index] for index in range(item.start, item.stop - 1))
            joined += [*lines[done : item.start], inner + lines[item.stop - 1]]
            joined_ends += [*ends[done : item.start], ends[item.stop - 1]]
            done = item.stop
    return joined + lines[done:], joined_ends + ends[done:]


def _blocks_with_lists(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Headings and our own lines end every list, so the parser, which is slow, need not see most of a file."""
    others = (index for index, line in enumerate(lines) if line[:1] not in ("[", "#") or not _ends_lists(line))
    for _, run in groupby(enumerate(others), key=lambda pair: pair[1] - pair[0]):
        indexes = [index for _, index in run]
        block = [lines[index] for index in indexes]
        is_flat = all(not line or line.startswith(("- ", "* ")) for line in block)
        if not is_flat and any(map(_ITEM.match, block)):
            yield indexes[0], block


def _ends_lists(line: str) -> bool:
    return "] | confidence: " in line or line.lstrip("#").startswith(" ")


def _shape(line: str) -> str:
    """What the parser needs of a line. To Markdown, a fact or a lead-in right below an item would be more of it."""
    line = line.replace("\u00a0", " ")
    if item := _ITEM.match(line):
        return line if not line.strip("-* \t") else f"{item[0].replace('•', '-').rstrip()} {_TEXT}"
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    text = line.strip()
    if CONFLICT_MARKER.match(line) or opens_with_triple(line) or text.startswith(("|", "<!--")):
        return indent + _BREAK
    if not text or text.startswith((*_FENCE, ">", "#", "---", "===", "***", "___")):
        return line.splitlines()[0] if text else ""
    if not indent and stands_alone(line):
        return _BREAK
    return _LEAD_IN if not indent and is_lead_in(line) else indent + _TEXT


def _deepened(shapes: Iterable[str]) -> Iterator[str]:
    """People indent an item by less than Markdown asks for, as by two spaces below `1.`, and still mean it to nest."""
    above: list[
        tuple[int, int]
    ] = []  # the items that are open: each one's indent as written, and where its text is now
    for shape in (each.expandtabs(4) for each in shapes):
        text = shape.lstrip()
        indent = len(shape) - len(text)
        is_item = text.endswith(f" {_TEXT}")
        while text and (is_item or indent or text != _TEXT) and above and above[-1][0] >= indent:
            above.pop()
        moved = min(above[-1][1], 4 * _DEEPEST) if above and indent else 0
        if is_item:
            above.append((indent, moved + len(text) - len(_TEXT)))
        yield " " * moved + text if text else ""


@lru_cache(maxsize=256)
def _parse(shapes: tuple[str, ...]) -> list[Item]:
    found: list[Item] = []
    open_items: list[Item] = []
    lists: list[list[range]] = []  # for each open list, what its items stand under
    lead_in: range | None = None  # the last block, if a list may be its continuation
    paragraph = range(0)  # the last one outside any list
    for token in _parser().parse("\n".join(shapes)):
        start, stop = token.map or (0, 0)
        if token.type.endswith("_list_open"):
            lists.append(_under(open_items[-1]) if open_items else [lead_in] if lead_in else [])
        elif token.type.endswith("_list_close"):
            lists.pop()
            lead_in = None
        elif token.type == "list_item_open":
            open_items.append(Item(start, start + 1, lists[-1]))
            found.append(open_items[-1])
        elif token.type == "list_item_close":
            open_items.pop()
        elif token.type == "paragraph_open" and open_items:
            if not any(shapes[open_items[-1].stop : start]):
                open_items[-1].stop = stop
        elif token.type == "paragraph_open":
            paragraph, lead_in = range(start, stop), None
        elif token.type == "heading_open" and not open_items:
            is_underlined = stop - start > 1
            first = paragraph.start if paragraph and paragraph.stop == start else start
            lead_in = range(first, stop - is_underlined)
        elif token.type in ("hr", "fence", "blockquote_open"):
            lead_in = None
    return [item for item in found if item.leads or item.stop - item.start > 1]


def _under(item: Item) -> list[range]:
    return [*item.leads, range(item.start, item.stop)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    blocks = ["list", "heading", "lheading", "hr", "fence", "blockquote"]
    return MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable(blocks)
