"""Takes secrets out of text, in time that grows linearly with it.

One pass finds every rule's cues at once, and a pattern is tried only at its cue, so most text meets no pattern at all.
"""

import re
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick

from extractor.collect.cleaning.secret_rules import CLOSERS, OPENERS, RULES, Rule
from extractor.core.records import REDACTED

_CUES = [(cue, number) for number, rule in enumerate(RULES) for cue in rule.cues.split("|")]
_find_cues = AhoCorasick([cue for cue, _ in _CUES]).find_matches_as_indexes
_WINDOW = 2**16  # searched at once, which bounds the list of hits
_OVERLAP = max(len(cue) for cue, _ in _CUES)
_compiled: dict[int, re.Pattern[str]] = {}  # on first use: all of them take longer than a quiet night's whole run

# A value that stands for a secret without being one: a variable, a path, a type, a placeholder, a call.
_STAND_IN = (
    r"\$[A-Z_][A-Z0-9_]*|\$[{(].*|\{.*|<.*|%\w+%|[*x•.…_-]+|\[REDACTED.*|(?:~|\.{1,2})?/[a-z_.][a-z\d_./-]*"
    r"|[A-Za-z_][A-Za-z_.]*+[(\[].*|(?:process|os|self|this|env|settings|config|secrets|args)\.[\w.]+"
    r"|(?:op|vault|https?)://[^@]*|(?i:true|false|null|none|nil|undefined|str|string|int|bool|required|optional|yes|no)"
)


def redact(text: str) -> str:
    """The text with each secret replaced by the mark."""
    if len(text) <= _WINDOW and not _cues_in(text):
        return text
    pieces, position = list[str](), 0
    for start, end in sorted(_secrets(text)):
        if start >= position:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:]


def holds_secret(text: str) -> bool:
    return any(_secrets(text))


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    tried_to: dict[int, int] = {}  # by rule: no character is matched twice by the same one
    for offset in range(0, len(text), _WINDOW):
        for cue, start, _ in _cues_in(text[offset : offset + _WINDOW + _OVERLAP]):
            number, start = _CUES[cue][1], offset + start
            if start < tried_to.get(number, 0):
                continue
            pattern = _compiled.get(number) or _compiled.setdefault(number, re.compile(RULES[number].pattern))
            if match := pattern.match(text, start):
                tried_to[number] = match.end()
                if span := _confirmed(RULES[number], match):
                    yield span


def _cues_in(text: str) -> list[tuple[int, int, int]]:
    if not text.isascii():  # one capital grows when lowered, and half a surrogate pair cannot be searched
        text = text.replace("İ", "I").encode(errors="replace").decode()
    return _find_cues(text.lower(), True)


def _confirmed(rule: Rule, match: re.Match[str]) -> tuple[int, int] | None:
    unquoted = match["secret"].lstrip(OPENERS)
    value = unquoted.rstrip(CLOSERS)
    if not value or re.fullmatch(_STAND_IN, value) or (rule.confirms and not rule.confirms(value, match)):
        return None
    start = match.end("secret") - len(unquoted)
    return start, start + len(value)
