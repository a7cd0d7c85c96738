"""Takes secrets out of text, in time that grows linearly with it.

One pass finds every rule's cues at once, and a pattern is tried only at its cue, so most text meets no pattern at all.
"""

import re
from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick, Implementation

from extractor.collect.cleaning.secret_rules import CLOSERS, OPENERS, RULES, Rule
from extractor.core.records import REDACTED

_CUES = [(cue, rule) for rule in RULES for cue in rule.cues.split("|")]
# The library would choose a slower automaton for over 100 patterns.
_CUE_FINDER = AhoCorasick([cue for cue, _ in _CUES], implementation=Implementation.DFA)
_WINDOW = 2**16  # searched at once, which bounds the list of hits
_LONGEST_CUE = max(len(cue) for cue, _ in _CUES)
_SECOND_LOOK = 500  # characters that a rule may go over again, from a cue within what it has matched

# A value that stands for a secret without being one: a variable, a path, a type, a placeholder, a call.
_STAND_IN = (
    r"\$[A-Z_][A-Z0-9_]*|\$[{(].*|\{.*|<.*|%\w+%|[*x•.…_-]+|\[REDACTED.*|(?:~|\.{1,2})?/[a-z_.][a-z\d_./-]*"
    r"|[A-Za-z_][A-Za-z_.]*+[(\[].*|(?:process|os|self|this|env|settings|config|secrets|args)\.[\w.]+"
    r"|(?:op|vault|https?)://[^@]*|(?i:true|false|null|none|nil|undefined|str|string|int|bool|required|optional|yes|no)"
)

_compiled = cache(re.compile)  # on first use: all of them take longer than a quiet night's whole run


def redact(text: str) -> str:
    """The text with each secret replaced by the mark."""
    if not (spans := sorted(_secrets(text))):
        return text
    pieces, position = list[str](), 0
    for start, end in spans:
        if start >= position:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:]


def holds_secret(text: str) -> bool:
    return any(_secrets(text))


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    """A value runs to the next space, so it may hold the next cue: `Key=1;Password=…`.

    Matching from each such cue to the end again would take quadratic time, so those get a shorter look first.
    """
    matched_to: dict[str, int] = {}  # by pattern
    removed_to = 0
    for rule, start in _cues(text):
        pattern, earlier = _compiled(rule.pattern), matched_to.get(rule.pattern, 0)
        reach = start + _SECOND_LOOK if start < earlier else len(text)
        if start < earlier and reach <= removed_to:
            continue
        if not (match := pattern.match(text, start, reach)):
            continue
        matched_to[rule.pattern] = max(earlier, match.end())
        if _is_secret(rule, match):
            if match.end() == reach < len(text):
                match = pattern.match(text, start) or match
            removed_to = max(removed_to, match.end())
            yield _value_span(match)


def _cues(text: str) -> Iterator[tuple[Rule, int]]:
    for offset in range(0, len(text), _WINDOW):
        window = text[offset : offset + _WINDOW + _LONGEST_CUE]
        if not window.isascii():  # one capital grows when lowered, and half a surrogate pair cannot be searched
            window = window.replace("İ", "I").encode(errors="replace").decode()
        for cue, start, _ in _CUE_FINDER.find_matches_as_indexes(window.lower(), overlapping=True):
            yield _CUES[cue][1], offset + start


def _is_secret(rule: Rule, match: re.Match[str]) -> bool:
    start, end = _value_span(match)
    value = match.string[start:end]
    if not value or re.fullmatch(_STAND_IN, value):
        return False
    return rule.confirms is None or rule.confirms(value, match)


def _value_span(match: re.Match[str]) -> tuple[int, int]:
    """Without the quotes and the punctuation around it."""
    unquoted = match["secret"].lstrip(OPENERS)
    start = match.end("secret") - len(unquoted)
    return start, start + len(unquoted.rstrip(CLOSERS))
