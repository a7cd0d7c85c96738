"""Secrets that only another turn gives away: the answer to a question for one, and one that is said again."""

import json
from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick

from extractor.collect.cleaning.labelled import answered_values
from extractor.collect.cleaning.labels import Label
from extractor.collect.cleaning.values import Look, Span, compiled, look_of
from extractor.collect.redact import labels_in, marked, secret_spans

_CLOSING_WORDS = 400  # characters at the end of a turn, where its question stands
_SHORTEST_ECHO, _LONGEST_ECHO = 8, 200
_ASKS_WHAT = r"(?i)\bwhat(?:['’]s| is)(?: [\w'-]{1,30}+){0,5} \Z"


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
        for label in {(each.kind, each.is_exact): each for each in named_last(after)}.values():
            asks_what = compiled(_ASKS_WHAT).search(after[-_CLOSING_WORDS:], 0, label.start)
            spans += answered_values(text, label, may_be_a_word=asks_what is not None)
        self._note(text, spans)
        return marked(text, spans)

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
