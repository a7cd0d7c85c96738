"""A fact in the forms that MemPalace accepts."""

import re
from typing import NamedTuple, Self

from extractor.core.records import Fact
from extractor.memory import store
from extractor.memory.markdown.escaping import storable

ROOT_WING = "root"  # the only one that older servers have
_LONGEST = 128  # characters of a name or of a triple's part


class Triple(NamedTuple):
    """Whole, as the first line of a drawer has it."""

    subject: str
    predicate: str
    object: str

    @classmethod
    def of(cls, fact: Fact) -> Self:
        return cls(*map(_one_line, (fact.subject, fact.predicate, fact.object)))

    @classmethod
    def in_drawer(cls, content: str, subject_length: int, predicate_length: int) -> Self:
        line, start = content.partition("\n")[0], subject_length + 1
        end = start + predicate_length
        return cls(line[:subject_length], line[start:end], line[end + 1 :])

    def for_graph(self) -> dict[str, str] | None:
        """None for a line of the user's that is no triple."""
        parts = {"subject": _cut(self.subject), "predicate": name(self.predicate, "is"), "object": _cut(self.object)}
        return parts if self.subject and self.object else None

    @property
    def digest(self) -> str:
        """The same for triples that the graph cannot tell apart."""
        parts = (self.for_graph() or self._asdict()).values()
        return store.short_hash(*(part.lower().replace(" ", "_").replace("'", "") for part in parts))


def drawer_text(fact: Fact) -> str:
    details = {"Because": fact.because, "Until": fact.until, "Scope": fact.scope, "Source": fact.source}
    lines = [f"{label}: {_one_line(str(value))}" for label, value in details.items() if value]
    return "\n".join([" ".join(Triple.of(fact)), *lines, f"Fact {fact.id} of {fact.date}"])


def name(text: str, otherwise: str) -> str:
    """A wing, room or predicate: letters and digits, with spaces or `_.'-` only between them."""
    allowed = re.sub(r"\.{2,}", ".", re.sub(r"[^\w .'-]+", "-", text.replace("’", "'")))
    return allowed.lstrip("_ .'-")[:_LONGEST].rstrip("_ .'-") or otherwise


def _cut(text: str) -> str:
    """Two long values that begin alike must stay two."""
    if len(text) <= _LONGEST:
        return text
    mark = f"… {store.short_hash(text)[:6]}"
    return text[: _LONGEST - len(mark)] + mark


def _one_line(text: str) -> str:
    return " ".join(storable(text).replace("\0", " ").split())
