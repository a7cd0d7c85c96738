"""The confidence, concrete and secret gates, which need only a candidate's own words."""

import re

from extractor.collect.cleaning.redact import holds_secret
from extractor.core.records import REDACTED
from extractor.verify.gates.schema import Draft
from extractor.verify.reading.claim import Claim
from extractor.verify.text import words
from extractor.verify.text.language import ENGLISH, language
from extractor.verify.text.tokens import fold, normalize, tokenize

MIN_CONFIDENCE = 0.5
MIN_CONCRETE_TOKENS = 3
# One word of letters and digits that is no path, address or name of a variable or product ("1Password").
_PASSWORD = re.compile(r"(?=\S*[a-z])(?=\S*[A-Za-z]\S*\d)[^\s/.]{6,}")
_SETTING_VALUES = frozenset({"on", "off", "yes", "no", "none", "all", "never", "always"})
_SPEAKERS = frozenset({"i", "we"})


def confidence(draft: Draft) -> str | None:
    if draft.confidence < MIN_CONFIDENCE:
        return f"its confidence, {draft.confidence:g}, is below {MIN_CONFIDENCE}"
    return None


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


def secret(claim: Claim) -> str | None:
    draft = claim.draft
    parts = (
        f"{draft.subject} {draft.predicate} {draft.object}",
        f"{draft.subject}: {draft.object}",
        draft.because or "",
    )
    if any(REDACTED.casefold() in part.casefold() for part in parts):
        return "it holds a redaction mark"
    return "it holds a secret" if any(map(holds_secret, parts)) or _gives_a_credential(claim) else None


def _gives_a_credential(claim: Claim) -> bool:
    """A fact says "password" even where its source did not, and so the source was never redacted."""
    named = "credential" in claim.subject_reports | claim.predicate_reports
    return named and bool(_PASSWORD.fullmatch(claim.draft.object.removeprefix("is ").strip("\"'`")))
