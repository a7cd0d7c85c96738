"""Every candidate, from any model, passes the same gates."""

import re
from collections.abc import Iterable

from extractor.core.records import REDACTED, Candidate, Evidence, Gate, Rejection, Turn, Verified
from extractor.core.settings import Settings
from extractor.verify import schema


class Verifier:
    def __init__(self, turns: Iterable[Turn], settings: Settings) -> None:
        self._sessions: dict[str, list[Turn]] = {}
        for turn in turns:
            self._sessions.setdefault(turn.session, []).append(turn)

    def check(self, raw: object) -> Verified | Rejection:
        def reject(gate: Gate, reason: str) -> Rejection:
            given = schema.given_fields(raw)
            s, p, o, source = (schema.one_line(given.get(k, "")) for k in ("subject", "predicate", "object", "source"))
            return Rejection(s, p, o, source, gate, reason)

        try:
            draft = schema.read_draft(raw)
        except ValueError as error:
            return reject("schema", str(error))
        if draft.confidence < 0.5:
            return reject("confidence", "its confidence is below 0.5")
        try:
            source = schema.read_source(draft.source)
        except ValueError as error:
            return reject("citation", str(error))
        cited = [turn for turn in self._sessions.get(source.session, ()) if source.covers(turn.line)]
        if not 1 <= len(cited) <= 12:
            return reject("citation", f"the cited lines hold {len(cited)} collected turns")
        text = " ".join(turn.text for turn in cited).lower()
        claim = f"{draft.subject} {draft.predicate} {draft.object}"
        words = re.findall(r"\w{3,}|\d+", claim.lower())
        if any(w.isdigit() and w not in text for w in words) or sum(w[:5] in text for w in words) < 0.3 * len(words):
            return reject("grounding", "the cited turns do not say this")
        if REDACTED in claim:
            return reject("secret", "it holds a redaction mark")
        fields = {**dict(draft), "source": source, "date": draft.date or cited[-1].day}
        evidence = tuple(Evidence(t.key, f"{t.session}:{t.line}", t.role, t.at, t.text) for t in cited)
        waits = "the model was unsure" if draft.unsure else None
        return Verified(Candidate(**fields), evidence, cited[-1].scope, cited[-1].day, waits)
