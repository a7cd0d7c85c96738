"""The concrete gate: a fact names something, and says something of it."""

from extractor.verify.gates.schema import Draft
from extractor.verify.text import words
from extractor.verify.text.language import ENGLISH, language
from extractor.verify.text.tokens import fold, normalize, tokenize

MIN_CONCRETE_TOKENS = 3
_SETTING_VALUES = frozenset({"on", "off", "yes", "no", "none", "all", "never", "always"})
_SPEAKERS = frozenset({"i", "we"})


def concrete(draft: Draft) -> str | None:
    """Every fact has a date, which counts as one token."""
    subject, predicate, object_ = (_content_words(part) for part in (draft.subject, draft.predicate, draft.object))
    if all(words.stem(word) in words.listed("empty") for word in subject) and fold(draft.subject) not in _SPEAKERS:
        return f"its subject, {draft.subject!r}, names nothing in particular"
    said = [word for word in object_ if not words.is_vague(word)]
    if not said and _is_literal(draft.object):
        said = [draft.object]
    said += [word for word in predicate if not words.is_vague(word) and (said or not _is_framing(word))]
    if not said or 1 + len({*subject, *said}) < MIN_CONCRETE_TOKENS:
        return "it says nothing concrete of its subject"
    return None


def _is_literal(text: str) -> bool:
    """A setting's value or a name that happens to be a function word: "off", "Go"."""
    return text.lower() in _SETTING_VALUES or text == "Go" or text.isupper()


def _is_framing(word: str) -> bool:
    return words.stem(word) in words.listed("framing")


def _content_words(text: str) -> list[str]:
    tokens, function_words = tokenize(normalize(text)), language(ENGLISH).function_words
    return [token.word for token in tokens if token.word not in function_words or token.text[1:].isupper()]
