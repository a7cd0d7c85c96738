"""Takes secrets out of text, in time that grows linearly with it.

One pass finds every vendor's prefix and every word for a secret, so most text meets no pattern but that for cards.
"""

from collections.abc import Iterable, Iterator, Sequence

from ahocorasick_rs import AhoCorasick, Implementation

from extractor.collect.cleaning import labels
from extractor.collect.cleaning.labelled import labelled_values
from extractor.collect.cleaning.labels import Label
from extractor.collect.cleaning.secret_rules import RULES, Rule, card_numbers
from extractor.collect.cleaning.values import Span, compiled, is_stand_in, unwrapped
from extractor.core.records import REDACTED

_Cue = tuple[str, Rule | None, int]  # its text, its rule unless it is a word for a secret, and its place

_CUES: list[tuple[str, Rule | None]] = [(cue, rule) for rule in RULES for cue in rule.cues.split("|")]
_CUES += [(cue, None) for cue in labels.CUES]
# The library would choose a slower automaton for over 100 patterns.
_CUE_FINDER = AhoCorasick([cue for cue, _ in _CUES], implementation=Implementation.DFA)
_WINDOW = 2**16  # searched at once, which bounds the list of hits
_LONGEST_CUE = max(len(cue) for cue, _ in _CUES)
_SECOND_LOOK = 500  # characters that a rule may go over again, from a cue within what it has matched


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
    pieces, position = list[str](), 0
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
        yield from _by_rule(text, ((rule, start) for _, rule, start in cues if rule))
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
    return (label for cue, rule, start in cues if not rule and (label := labels.label_at(text, start, cue)))


def _cues(text: str) -> Iterator[_Cue]:
    for offset in range(0, len(text), _WINDOW):
        window = text[offset : offset + _WINDOW + _LONGEST_CUE]
        if not window.isascii():  # one capital grows when lowered, and half a surrogate pair cannot be searched
            window = window.replace("İ", "I").encode(errors="replace").decode()
        for cue, start, _ in _CUE_FINDER.find_matches_as_indexes(window.lower(), overlapping=True):
            yield *_CUES[cue], offset + start
