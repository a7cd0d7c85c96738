"""The secret gate: a fact holds no secret, and no mark where one was redacted."""

import re

from extractor.collect.cleaning.redact import holds_secret
from extractor.core.records import REDACTED
from extractor.verify.reading.claim import Claim

# One word of letters and digits that is no path, address or name of a variable or product ("1Password").
_PASSWORD = re.compile(r"\A(?=[^a-z]*[a-z])(?=[^A-Za-z]*[A-Za-z]\D*\d)[^\s/.]{6,}")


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
