"""What happens to every piece of text before it is stored."""

import re
from collections.abc import Callable

from extractor.collect.cleaning.shorten import shorten
from extractor.collect.redact import redact

_TERMINAL_SEQUENCE = r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))"
_LINE_BREAK = "\r\n?|[\x0b\x0c\x85\u2028\u2029]"
# Controls, and the invisible characters that reorder text, split a secret or smuggle instructions. Joiners stay.
_UNSEEN = (
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def clean(text: str, redact: Callable[[str], str] = redact) -> str:
    # Redaction comes first: a cut could leave part of a secret that is no longer recognisable.
    return shorten(redact(without_controls(text))).strip()


def without_controls(text: str) -> str:
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_UNSEEN, "", re.sub(_LINE_BREAK, "\n", re.sub(_TERMINAL_SEQUENCE, "", text)))
