"""Signs in a sentence's words, beyond the cues that the lexicon gives."""

import re

from extractor.propose.local.sentences import Sentence

_EXPLAINS = re.compile(
    r"(?i)\b(?:because|caused?|due to|culprit|fix(?:ed|es)|resolved|found it|the (?:problem|issue|reason) was"
    r"|weil|porque)\b|原因|因为"
)
_DELIVERS = re.compile(r"(?i)\b(?:deployed|is (?:now )?live|verified|tested|set up|installed|enabled|disabled)\b")
_SMALL_TALK = re.compile(
    r"(?i)(?:i'll|i will|let me|i'm|i am|here(?:'s| is| are)|you(?:'re| are)|hi|hello|good \w+(?=,))\b"
)
_OF_THE_MOMENT = re.compile(r"(?i)\b(?:currently|at the moment|right now)\b")
_COMMONPLACE = re.compile(r"(?i)\b(?:typically|generally|for example|(?:many|most|some) people)\b")
_UNMARKED_QUESTION = re.compile(
    r"(?i)^(?:did|does|is|are|was|wh(?:at|ats|y|ich|o|ere)|how)\b|(?:^|, )(?:did|do|have) (?:you|u|we|i)\b"
)
_ASKS_FOR_A_LESSON = re.compile(
    r"(?i)(?:can you |could you )?"
    r"(?:explain|teach|tell me about|how (?:do|does|can|would|to)|what(?:'?s| is| are) (?:an?|the difference|some))\b"
)
_POINTS_BACK = re.compile(
    r"(?i)\A(?:(?:i|we) )?(?:\w+ )?(?:it|its|it's|they|theyre|them)\b|(?:that|this) (?:is|was|\w+ed)\b"
)
_DANGLES = re.compile(r"(?i)^(?:it|they|that|this)\b|\b(?:at|to|for|in|on|from) (?:that|those) \w+$")
_ONE_OFF_WISH = re.compile(r"(?i)\bi(?: need| want|'d like| would like)\b")
_RULE = re.compile(
    r"(?i)\b(?:ever|must|(?:when|before|if) (?:you|u)|with me|(?:give|tell|show|ask|send) me)\b"
    r"|^(?:no \w+|keep|avoid|your)\b"
)
_CREDENTIAL = re.compile(r"(?i)\b(?:pwd?|pass(?:word|phrase|wort)?|secret|token|key)(?: is | ist |: | ?= ?)\S{8}")
_PERSONAL = re.compile(r"(?i)\b(?:you|u|your|yourself|me|my)\b")


def explains(sentence: Sentence) -> bool:
    """The assistant names a cause or a cure."""
    return not sentence.by_person and bool(_EXPLAINS.search(sentence.text))


def delivers(sentence: Sentence) -> bool:
    """The assistant reports finished work."""
    return not sentence.by_person and bool(_DELIVERS.search(sentence.text))


def is_finding(sentence: Sentence) -> bool:
    """Whether a statement of the assistant's may outlast the conversation."""
    text = sentence.text
    fleeting = _SMALL_TALK.match(text) or _OF_THE_MOMENT.search(text) or _COMMONPLACE.search(text)
    substantial = sentence.specific or explains(sentence) or delivers(sentence)
    return substantial and not fleeting and sentence.cues.isdisjoint(("passing", "hedge"))


def is_assertion(sentence: Sentence) -> bool:
    """Whether a person's statement is meant as one. People leave out question marks."""
    conditional = "would" in sentence.remarks[0].clause.cues and "wish" not in sentence.cues
    asks = _UNMARKED_QUESTION.search(sentence.text)
    return not conditional and not asks and sentence.cues.isdisjoint(("errand", "hedge"))


def is_rule(sentence: Sentence) -> bool:
    """A person says how things are to be done from now on."""
    wishes = "wish" in sentence.cues and not _ONE_OFF_WISH.search(sentence.text)
    standing = not sentence.cues.isdisjoint(("command", "standing")) or bool(_RULE.search(sentence.text))
    return sentence.by_person and (wishes or standing)


def is_personal(sentence: Sentence) -> bool:
    """It speaks of the agent or of the speaker."""
    return bool(_PERSONAL.search(sentence.text))


def may_hold_a_secret(sentence: Sentence) -> bool:
    """Stricter than redaction, since sentences are copied whole and a small model cannot leave a part out."""
    return bool(_CREDENTIAL.search(sentence.text))


def asks_for_a_lesson(sentence: Sentence) -> bool:
    return bool(_ASKS_FOR_A_LESSON.match(sentence.text))


def points_back(sentence: Sentence) -> bool:
    """It opens with a pronoun for something in the sentence before."""
    return bool(_POINTS_BACK.match(sentence.text))


def dangles(sentence: Sentence) -> bool:
    """It refers to something outside itself, so it would puzzle a later reader."""
    return bool(_DANGLES.search(sentence.text))
