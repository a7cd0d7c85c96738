"""Names of sessions and agents, which stand in headings and citations, and those of our skill and our tag."""

import re
import unicodedata

_LONGEST_NAME = 200
_NOT_IN_A_NAME = re.compile(r"[^\w.@+~-]+")

SKILL = "skill-dreaming-extractor"
MEMORY_TAG = "dreaming-memory"  # around all that a hook gives to an agent


def safe_name(written: str) -> str:
    """One word that cannot end a citation or a line."""
    return _NOT_IN_A_NAME.sub("_", composed(written[:_LONGEST_NAME])) or "_"


def composed(name: str) -> str:
    """With each accent joined to its letter. A Mac may write them apart in a file's name."""
    return unicodedata.normalize("NFC", name)
