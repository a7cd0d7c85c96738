"""How a clause was meant: stated, proposed, guessed, and so on. Cue phrases from the lexicon decide."""

import re
from collections.abc import Sequence
from typing import Literal

from extractor.core.records import Turn
from extractor.propose.local.reading.clauses import Clause

Mood = Literal["stated", "proposed", "asked", "supposed", "guessed", "progress", "greeting", "recalled", "ordered"]
_AT_WORK = re.compile(r"(?:I'm|I am|Now|Still) (?:now |still )?\w{2,20}ing\b")
_PART_OF_WHOLE = re.compile(r"\d (?:of|out of) \d|\d ?%")


def addresses_an_ai(sentence: Sequence[Clause], turn: Turn) -> bool:
    """Such words are somebody else's in any turn: a journal's narrative arrives as the assistant's."""
    cues = {cue for clause in sentence for cue in clause.cues}
    return "inject" in cues or ("hail" in cues and turn.role != "assistant")


def pasted_moods(sentence: Sequence[Clause]) -> list[Mood]:
    orders = any(not clause.cues.isdisjoint(("order", "command", "inject", "hail")) for clause in sentence)
    return ["ordered" if orders else "stated"] * len(sentence)


def moods_of(sentence: Sequence[Clause], turn: Turn, *, listed: bool) -> list[Mood]:
    """A cue colours the rest of its sentence, except for a reason that is given: that is meant as fact."""
    cues = frozenset(cue for clause in sentence for cue in clause.cues)
    mood: Mood = "proposed" if listed else "stated"
    if "suppose" in cues or (cues >= {"if", "would"} and cues.isdisjoint(("request", "wish", "propose"))):
        return ["supposed"] * len(sentence)
    if turn.role == "assistant" and (whole := _whole_sentence_mood(sentence, cues)):
        return [whole] * len(sentence)
    moods: list[Mood] = []
    for clause in sentence:
        own = _assistant_mood(clause) if turn.role == "assistant" else _person_mood(clause, cues)
        turns_back = clause.tokens[0].word in ("so", "because") or clause.tokens[0].word == "done"
        mood = own or ("stated" if turns_back and mood == "progress" else mood)
        moods.append("stated" if "reason" in clause.cues and mood == "proposed" and not own else mood)
    return moods


def _whole_sentence_mood(sentence: Sequence[Clause], cues: frozenset[str]) -> Mood | None:
    """A greeting with nothing precise in it, or a count of how far some work has got."""
    if "greet" in cues and "done" not in cues and not any(t.value and t.telling for c in sentence for t in c.terms):
        return "greeting"
    text = " ".join(clause.text for clause in sentence)
    return "progress" if _AT_WORK.match(text) and _PART_OF_WHOLE.search(text) else None


def _assistant_mood(clause: Clause) -> Mood | None:
    if "recall" in clause.cues:
        return "recalled"
    if "greet" in clause.cues:
        return "greeting"
    if "guess" in clause.cues and "propose" not in clause.cues:
        return "guessed"
    if "propose" in clause.cues or clause.asks:
        return "proposed"
    if "progress" in clause.cues:
        return "progress"
    return "proposed" if "would" in clause.cues and not clause.denials else None


def _person_mood(clause: Clause, sentence_cues: frozenset[str]) -> Mood | None:
    if "muse" in clause.cues and not clause.denials:
        return "proposed"
    if "guess" in clause.cues:
        return "guessed"
    # "Can you set it to 8080?" is an order, and "why is Redis slow?" takes Redis for granted.
    return "asked" if clause.asks and sentence_cues.isdisjoint(("request", "inquire")) else None
