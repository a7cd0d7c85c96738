"""The gates that need only a candidate's own words, and the one that finds its turns."""

from collections.abc import Mapping

from extractor.collect.redact import holds_secret
from extractor.core.records import REDACTED, Citation, Turn
from extractor.verify import schema
from extractor.verify.grounding import MAX_CITED
from extractor.verify.schema import Draft
from extractor.verify.session import Session
from extractor.verify.text import words
from extractor.verify.text.language import ENGLISH, language
from extractor.verify.text.tokens import normalize, tokenize

MIN_CONFIDENCE = 0.5
MIN_CONCRETE_TOKENS = 3
_MIN_SESSION_PREFIX = 4  # characters; a shorter one is unique only by luck
_SPEAKERS = frozenset({"i", "we"})


def confidence(draft: Draft) -> str | None:
    return (
        f"its confidence, {draft.confidence:g}, is below {MIN_CONFIDENCE}"
        if draft.confidence < MIN_CONFIDENCE
        else None
    )


def concrete(draft: Draft) -> str | None:
    """Every fact has a date, which counts as one token."""
    subject, predicate, object_ = (_concrete_tokens(part) for part in (draft.subject, draft.predicate, draft.object))
    if not subject and draft.subject.casefold() not in _SPEAKERS:
        return f"its subject, {draft.subject!r}, names nothing in particular"
    specific = [word for word in (*predicate, *object_) if words.stem(word) not in words.listed("framing")]
    if 1 + len({*subject, *predicate, *object_}) < MIN_CONCRETE_TOKENS or not (object_ or specific):
        return "it says nothing concrete of its subject"
    return None


def _concrete_tokens(text: str) -> list[str]:
    function_words, vague = language(ENGLISH).function_words, words.listed("vague")
    return [
        token.word
        for token in tokenize(normalize(text))
        if (token.word not in function_words and words.stem(token.word) not in vague)
        or (token.text != token.word and token.text == text and token.word in ("go", "it") and text != "It")
    ]


def citation(draft: Draft, sessions: Mapping[str, Session]) -> tuple[Citation, list[Turn]]:
    """The citation, with its session's whole id, and its turns. Raises ValueError."""
    source = schema.read_source(draft.source)
    session = _session(source.session, sessions)
    turns = session.cited(source)
    if not turns:
        raise ValueError(
            f"no collected turn is on those lines; the session's run from {session.turns[0].line} to {session.turns[-1].line}"
        )
    if len(turns) > MAX_CITED:
        raise ValueError(f"it cites {len(turns)} turns; cite at most {MAX_CITED}, those that support it")
    return Citation(session.name, source.ranges), turns


def _session(name: str, sessions: Mapping[str, Session]) -> Session:
    if name in sessions:
        return sessions[name]
    prefix = name.casefold().removeprefix("session ").rstrip(".…")
    matching = [session for full, session in sessions.items() if full.casefold().startswith(prefix)]
    if len(matching) > 1 and len(prefix) >= _MIN_SESSION_PREFIX:
        raise ValueError(f"{len(matching)} sessions begin with {name!r}; give the whole id")
    if not matching or len(prefix) < min(_MIN_SESSION_PREFIX, len(matching[0].name)):
        raise ValueError(f"there is no session {name!r} among the days that were read")
    return matching[0]


def secret(draft: Draft) -> str | None:
    parts = (
        f"{draft.subject} {draft.predicate} {draft.object}",
        f"{draft.subject}: {draft.object}",
        draft.because or "",
    )
    if any(REDACTED.casefold() in part.casefold() for part in parts):
        return "it holds a redaction mark"
    return "it holds a secret" if any(map(holds_secret, parts)) else None
