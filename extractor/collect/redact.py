"""Takes secrets out of text, in time that grows linearly with it.

One pass finds every vendor's prefix and every word for a secret, so most text meets no pattern.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

from ahocorasick_rs import AhoCorasick, Implementation

from extractor.collect.secrets import by_label
from extractor.collect.secrets.by_label import Label, answered_values, labelled_values
from extractor.collect.secrets.by_shape import RULES, Rule, card_numbers
from extractor.collect.secrets.values import Look, Span, is_stand_in, look_of, unwrapped
from extractor.core.records import REDACTED
from extractor.core.words import compiled

_Cue = tuple[str, Rule | None, int]  # its text, its rule unless it is a word for a secret, and its place

_CUES: list[tuple[str, Rule | None]] = [(cue, rule) for rule in RULES for cue in rule.cues.split("|")]
_CUES += [(cue, None) for cue in by_label.CUES]
# The library would choose a slower automaton for over 100 patterns.
_CUE_FINDER = AhoCorasick([cue for cue, _ in _CUES], implementation=Implementation.DFA)
_WINDOW = 2**16  # searched at once, which bounds the list of hits
_LONGEST_CUE = max(len(cue) for cue, _ in _CUES)
_ASCII = bytes(range(128))
_MAY_BE_IN_A_CUE = "[^\u2000-\u206f\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"  # all but punctuation, symbols and emoji
_SECOND_LOOK = 500  # characters that a rule may go over again, from a cue within what it has matched

_CLOSING_WORDS = 400  # characters at the end of a turn, where its question stands
_SHORTEST_ECHO, _LONGEST_ECHO = 8, 200
_ASKS_WHAT = r"(?i)\bwhat(?:['’]s| is)(?: [\w'-]{1,30}+){0,5} \Z"


def redact(text: str) -> str:
    """The text with each secret replaced by the mark."""
    return marked(text, secret_spans(text))


def holds_secret(text: str) -> bool:
    return any(secret_spans(text))


def redact_parts(parts: Sequence[str]) -> list[str]:
    """The parts of one sentence, such as a triple, where one may name the secret that another holds."""
    spans, offset, redacted = list(secret_spans(" ".join(parts))), 0, []
    for part in parts:
        within = ((max(start - offset, 0), min(end - offset, len(part))) for start, end in spans)
        redacted.append(marked(part, (span for span in within if span[0] < span[1])))
        offset += len(part) + 1
    return redacted


def marked(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:]


def labels_in(text: str) -> Iterator[Label]:
    return _labels(text, _cues(text))


def secret_spans(text: str) -> Iterator[Span]:
    """They may overlap, and come in any order."""
    yield from card_numbers(text)
    if cues := list(_cues(text)):
        if by_rule := [(rule, start) for _, rule, start in cues if rule]:
            yield from _by_rule(text, by_rule)
        yield from _by_label(text, _labels(text, cues))


def _by_label(text: str, found: Iterable[Label]) -> Iterator[Span]:
    latest: dict[tuple[str, bool], Label] = {}
    for label in found:
        if earlier := latest.get((label.kind, label.is_exact)):
            yield from labelled_values(text, earlier, label.start)
        latest[label.kind, label.is_exact] = label
    for label in latest.values():
        yield from labelled_values(text, label, len(text))


def _by_rule(text: str, cues: Iterable[tuple[Rule, int]]) -> Iterator[Span]:
    """A value runs to the next space, so it may hold the next cue.

    Matching from each such cue to the end again would take quadratic time, so those get a shorter look first.
    """
    matched_to: dict[str, int] = {}  # by pattern
    removed_to = 0
    for rule, start in cues:
        pattern, earlier = compiled(rule.pattern), matched_to.get(rule.pattern, 0)
        reach = start + _SECOND_LOOK if start < earlier else len(text)
        if start < earlier and reach <= removed_to:
            continue
        if not (match := pattern.match(text, start, reach)):
            continue
        matched_to[rule.pattern] = max(earlier, match.end())
        value = text[slice(*unwrapped(text, *match.span("secret")))]
        if not is_stand_in(value) and (rule.confirms is None or rule.confirms(value)):
            if match.end() == reach < len(text):
                match = pattern.match(text, start) or match
            removed_to = max(removed_to, match.end())
            yield unwrapped(text, *match.span("secret"))


def _labels(text: str, cues: Iterable[_Cue]) -> Iterator[Label]:
    return (label for cue, rule, start in cues if not rule and (label := by_label.label_at(text, start, cue)))


def _cues(text: str) -> Iterator[_Cue]:
    for offset in range(0, len(text), _WINDOW):
        window = _searchable(text[offset : offset + _WINDOW + _LONGEST_CUE])
        for cue, start, _ in _CUE_FINDER.find_matches_as_indexes(window, overlapping=True):
            yield *_CUES[cue], offset + start


def _searchable(text: str) -> str:
    """In lower case, with each character in its place."""
    if text.isascii():
        return text.lower()
    if not compiled(_MAY_BE_IN_A_CUE).search(text.encode(errors="replace").translate(None, _ASCII).decode()):
        return text.encode("ascii", "replace").decode().lower()  # several times as quick to lower and to search
    # One capital grows when lowered, and half a surrogate pair cannot be searched.
    return text.replace("İ", "I").encode(errors="replace").decode().lower()


def named_last(turn: str) -> list[Label]:
    """The secrets that a turn ends by naming, as when it asks for one or announces one."""
    return [label for label in labels_in(turn[-_CLOSING_WORDS:]) if label.kind != "hint"]


class SessionSecrets:
    """Those that one reading of a session has met. They are held in memory only."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self._finder: AhoCorasick | None = None

    def redact(self, text: str, after: str = "") -> str:
        """`after` is the turn that a person's words answer."""
        spans = list(secret_spans(text))
        for label in {(each.kind, each.is_exact): each for each in named_last(after)}.values() if after else ():
            asks_what = compiled(_ASKS_WHAT).search(after[-_CLOSING_WORDS:], 0, label.start)
            spans += answered_values(text, label, may_be_a_word=asks_what is not None)
        self._note(text, spans)
        return marked(text, spans)

    @property
    def has_any(self) -> bool:
        return bool(self._values)

    def without_echoes(self, text: str) -> str:
        """The text may be JSON."""
        if not self._values:
            return text
        self._finder = self._finder or AhoCorasick(list(self._values))
        found = self._finder.find_matches_as_indexes(text, overlapping=True)
        return marked(text, ((start, end) for _, start, end in found))

    def _note(self, text: str, spans: Iterable[Span]) -> None:
        """Not one that could as well be a word or a name elsewhere."""
        for value in (text[start:end] for start, end in spans if _SHORTEST_ECHO <= end - start <= _LONGEST_ECHO):
            if value not in self._values and look_of(value) >= Look.MADE_UP:
                self._values |= {value, json.dumps(value, ensure_ascii=False)[1:-1]}
                self._finder = None
