"""The speaker says "I", and the claim says it of somebody whom the session never names."""

from extractor.verify.gates.grounding.wrong_names import looks_like_a_name
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold

_NICKNAME = 3  # letters that a name and its short form begin with
_FIRST_PERSON = frozenset({"i", "i'm", "i've", "i'd", "i'll", "im", "ive", "me", "my", "mine"})
_THIRD_PERSON = frozenset({"he", "she", "his", "her", "him", "himself", "herself"})


def other_speaker(support: Support) -> str | None:
    """Only where the session gives the speaker's name. Elsewhere a model may know it from its memory."""
    name, sentence = _leading_name(support), support.best_sentence
    speaker = support.session.speaker_of(sentence[0].turn) if sentence else None
    if not name or not speaker or sentence[0].pasted or _is_same_name(name.text, speaker):
        return None
    if all(_FIRST_PERSON.isdisjoint(remark.clause.words) for remark in sentence) or not _is_about_a_person(support):
        return None
    if support.session.vocabulary.has_word(name.key, name.text):  # people speak of each other in the same breath
        return None
    return f"the cited turns say this of {speaker!r}, not of {name.text!r}"


def _leading_name(support: Support) -> Term | None:
    """The whole subject, or its owner: "Ada", or "Ada's garden". Not "User" or "Developer"."""
    subject = support.claim.subject
    if not subject or not (len(subject) == 1 or subject[0].text.endswith("'s")):
        return None
    first = subject[0]
    is_name = first.text[0].isupper() and looks_like_a_name(first) and not words.has_a_plural(fold(first.text))
    return first if is_name else None


def _is_same_name(one: str, other: str) -> bool:
    """One may be short for the other: "Beth" for "Elizabeth", "Tommy" for "Tomas"."""
    one, other = fold(one), fold(other)
    return one in other or other in one or one[:_NICKNAME] == other[:_NICKNAME]


def _is_about_a_person(support: Support) -> bool:
    """As opposed to a project, whose name may go without saying."""
    claim = support.claim
    if "attitude" in claim.predicate_reports or not claim.words.isdisjoint(_THIRD_PERSON):
        return True
    mentions = (mention for verb in claim.main[:1] for mention in support.mentions(verb))
    return any(not _FIRST_PERSON.isdisjoint(mention.remark.clause.words) for mention in mentions)
