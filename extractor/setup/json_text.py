"""Changes one member of a JSON or JSON5 text, and leaves every other byte, comments included, where it is.

The text must be valid. A path is a sequence of keys and list indexes.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(//[^\r\n\u2028\u2029]*|/\*.*?\*/)          # a comment
      | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+'
      | [{}\[\],:]
      | [^\s\ufeff{}\[\],:/]+                       # a number or a bare word; a byte order mark is a space in JSON5
    """,
    re.DOTALL | re.VERBOSE,
)
_STEP = "  "

Key = str | int


class _Member(NamedTuple):
    key: Key
    start: int
    value: int
    end: int
    comma: int | None  # the one after it


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Replace the member at `path`, or add it as the last of its container, which must exist."""
    opening, members, _ = _container(text, path[:-1])
    indent = _STEP * len(path)
    written = json.dumps(value, indent=_STEP, ensure_ascii=False).replace("\n", f"\n{indent}")
    if old := {member.key: member for member in members}.get(path[-1]):
        return text[: old.value] + written + text[old.end :]
    entry = f"\n{indent}{json.dumps(path[-1])}: {written}" if isinstance(path[-1], str) else f"\n{indent}{written}"
    if members:
        return f"{text[: members[-1].end]},{entry}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{entry}\n{indent.removesuffix(_STEP)}{text[opening + 1 :]}"


def drop(text: str, path: Sequence[Key]) -> str:
    """Take out the member at `path`. This undoes `put`."""
    opening, members, closing = _container(text, path[:-1])
    index = {member.key: index for index, member in enumerate(members)}[path[-1]]
    member = members[index]
    comma = members[index - 1].comma if index else member.comma
    start = len(text[: member.start].rstrip())
    if "//" in text[members[index - 1].end if index else opening : start]:
        start = member.start  # that line break may end a comment
    cuts = [(start, member.end), *([] if comma is None else [(comma, comma + 1)])]
    if start == opening + 1 and not text[member.end : closing].strip():
        cuts = [(start, closing)]
    for first, last in sorted(cuts, reverse=True):
        text = text[:first] + text[last:]
    return text


def _container(text: str, path: Sequence[Key]) -> tuple[int, list[_Member], int]:
    """Where it opens, its members, and where it closes."""
    opening = next(_tokens(text, 0)).start()
    for key in path:
        opening = {member.key: member.value for member in _members(text, opening)[0]}[key]
    return opening, *_members(text, opening)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    own: list[re.Match[str]] = []  # the current member's tokens, less those inside its value
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth == 0 and token[0] in (",", "}", "]"):
            if own:
                key, value = (_key(own[0][0]), own[2]) if text[opening] == "{" else (len(members), own[0])
                comma = token.start() if token[0] == "," else None
                members.append(_Member(key, own[0].start(), value.start(), own[-1].end(), comma))
            if token[0] != ",":
                return members, token.start()
            own = []
            continue
        before, depth = depth, depth + (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if 0 in (before, depth):
            own.append(token)
    raise ValueError("a bracket is never closed")


def _key(token: str) -> str:
    if "\\" not in token:
        return token[1:-1] if token[0] in "\"'" else token
    import json5

    return str(next(iter(json5.loads(f"{{{token}: 0}}"))))


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if not token[1])
