"""What the model is asked about a claim, and its triple. A small model garbles, so it must keep to the sentence."""

import json
import re
import tomllib
from collections import Counter
from functools import cache
from itertools import takewhile
from typing import Any

from extractor.core.records import Kind
from extractor.llm.ask import Client
from extractor.llm.prompts import load_prompt
from extractor.llm.protocol import Answer, Request
from extractor.propose.local.choosing import Claim, count_shared
from extractor.propose.local.sentences import Sentence, read_plain

PURPOSE = "extract-locally"
# The labels that the model chooses from: those worth keeping, each with its kind of fact, and those soon forgotten.
LASTING: dict[str, Kind] = {
    "decision": "decision",
    "fix": "solution",
    "setting": "config",
    "rule": "decision",
    "news": "external",
}
PASSING = ("chat", "status", "problem", "task", "opinion")
_TRIPLE_TOKENS = 96

Triple = tuple[str, str, str]

_KEPT_SHARE = 0.75  # of the sentence's words, its reason aside
_NEW_WORDS = 1  # a verb, for a sentence that has none
_NO_SUBJECT = re.compile(
    r"(?i)\b(?:i|we|you|u|it|they|that|there|he|she|me|what|which|who|when|whenever|if|after|before|because|since|so"
    r"|while|but|never|always|no|not|don'?t|please|says?|said)\b"
    r"|^(?:for|in|on|at|to|with)\b|\b(?:for|on|to|of|with)$"
)
_X_IS_Y = re.compile(
    r"""\A(?P<subject>(?:[^\s,:;]+\ ){1,6}?)
        (?P<predicate>(?:now\ )?(?:(?:is|are|was|were|has|have)(?:n't)?|must|will|should)
           (?:\ (?:now|not|never|be|been|always))*
           (?:\ (?:[a-z]{2,20}(?:ed|ing)|set))?(?:\ (?:in|on|at|to|by|for|from|with))?)
        \ (?P<object>.+)""",
    re.VERBOSE,
)
_NAME_AND_VALUE = re.compile(r"(?P<subject>[^:;,]{2,60})(?::| →| ->) (?P<object>[^:;,]{1,30})")
_X_DOES_Y = re.compile(
    r"""\A(?P<subject>[Ww]e|(?:[^\s,:;]+\ ){0,4}?[^\s,:;]+)
        \ (?P<predicate>(?:(?<=[Ww]e\ )[a-z]{2,20}|[a-z]{2,20}(?:s|ed)(?=\ (?:to|from|on|at|the|an?|its|our|because)\ ))
           (?:\ (?:to|from|on|at|with|against|because))?)
        \ (?P<object>.+)""",
    re.VERBOSE,
)
_I_DID = re.compile(r"I(?:'ve| have)?(?: also| just)? (?P<verb>[a-z]+ed|set|made|put|wrote|built) (?P<rest>.+)")


class Questions:
    """Remembers which stored answers it has used."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.answers: list[int] = []

    def labels(self, claim: Claim) -> dict[str, float]:
        """Each label's share of the probability."""
        answer = self._ask(claim, 1, labels=[*LASTING, *PASSING])
        return dict(json.loads(answer.text))

    def triple(self, claim: Claim, label: str) -> tuple[str, str, str] | None:
        """Asked straight after `labels`, this finds the whole prompt in llama.cpp's cache."""
        grammar = f'root ::= "{label}: " part "| " part "| " part\npart ::= [^|\\n]+'
        answer = self._ask(claim, _TRIPLE_TOKENS, grammar=grammar)
        parts = [part.strip() for part in answer.text.removeprefix(f"{label}:").split("|")]
        return (parts[0], parts[1], parts[2]) if answer.stop == "complete" and len(parts) == 3 and all(parts) else None

    def _ask(self, claim: Claim, max_tokens: int, **options: object) -> Answer:
        prompt = _prompt()
        request = Request(
            purpose=PURPOSE,
            system=prompt["system"],
            text=_shown(claim),
            max_tokens=max_tokens,
            examples=tuple((question, answer) for question, answer in prompt["examples"]),
            options=options,
            covers=tuple(turn.key for turn in claim.turns),
        )
        answer = self._client.ask(request)
        self.answers.append(answer.id)
        return answer


@cache
def _prompt() -> dict[str, Any]:
    return tomllib.loads(load_prompt("local.toml"))


def _shown(claim: Claim) -> str:
    speaker = "Agreed" if claim.agreed else "User" if claim.sentence.by_person else "Agent"
    before = f"Before: {claim.before.text}\n" if claim.before else ""
    return f"{before}{speaker}: {claim.text}"


def split_plainly(claim: Claim) -> Triple | None:
    """A sentence like "X is Y" needs no model: it is cut in three and keeps every word."""
    if claim.before or not claim.sentence.english:
        return None
    if claim.sentence.item and claim.sentence.values and (match := _NAME_AND_VALUE.fullmatch(claim.text)):
        return match["subject"], "is set to", match["object"]
    match = None if claim.agreed else _X_IS_Y.fullmatch(claim.text)
    if match is None or not _is_subject(match["subject"], claim):
        return None
    return match["subject"].strip(), match["predicate"], match["object"]


def verbatim(claim: Claim) -> Triple:
    """Plain, but as true as the transcript."""
    if claim.before:
        return "The user", "corrected", f'"{claim.before.text}" with "{claim.text}"'
    if claim.agreed:
        return "The user", "agreed to", claim.text
    match = _X_DOES_Y.fullmatch(claim.text) if claim.sentence.english and not claim.is_rule else None
    if match and (match["subject"].lower() == "we" or _is_subject(match["subject"], claim)):
        return match["subject"], match["predicate"], match["object"]
    if claim.sentence.by_person:
        speaker = "The user" if claim.sentence.turn.role == "user" else "A guest"
        return speaker, "instructed" if "command" in claim.sentence.remarks[0].clause.cues else "stated", claim.text
    match = _I_DID.fullmatch(claim.text)
    return ("The agent", match["verb"], match["rest"]) if match else ("The agent", "noted", claim.text)


def is_faithful(triple: Triple, claim: Claim) -> bool:
    """The judge catches what a wording invents. This also catches what it leaves out."""
    sentence = claim.sentence
    worded = read_plain(" ".join(triple), sentence.turn)
    if not _is_subject(triple[0], claim):
        return False
    if claim.before:
        return _keeps_to(worded, [sentence, claim.before]) and _applies(worded, sentence, claim.before)
    opening = next((remark.clause.topic for remark in sentence.remarks if remark.clause.topic & sentence.topic), None)
    named = read_plain(triple[0], sentence.turn).topic
    if opening and named and not claim.agreed and not count_shared(named, opening):
        return False  # a subject from a later clause takes over a statement that was not about it
    reworded = _NEW_WORDS if claim.agreed else 0  # an offer's own verb gives way to "is"
    return _keeps_to(worded, [sentence]) and _keeps_enough(worded, read_plain(claim.text, sentence.turn), reworded)


def _is_subject(text: str, claim: Claim) -> bool:
    subject = read_plain(text, claim.sentence.turn)
    return bool(subject.terms) and not _NO_SUBJECT.search(text)


def _keeps_to(worded: Sentence, sources: list[Sentence]) -> bool:
    said = Counter(term.key for source in sources for term in source.terms)
    used = Counter(term.key for term in worded.terms if term.key in worded.topic)
    stutters = any(times > max(said[word], 1) for word, times in used.items())
    return not stutters and len(used) - count_shared(used, frozenset(said)) <= _NEW_WORDS


def _applies(worded: Sentence, correction: Sentence, corrected: Sentence) -> bool:
    has_new_values = worded.bears_out(correction.values) == len(correction.values)
    return has_new_values and count_shared(worded.topic, corrected.topic) > 0


def _keeps_enough(worded: Sentence, sentence: Sentence, reworded: int) -> bool:
    first, *rest = sentence.remarks
    main = (first, *takewhile(lambda remark: "reason" not in remark.clause.cues, rest))
    point = Sentence(sentence.turn, sentence.text, sentence.quote, main)
    kept = frozenset(term.key for term in worded.terms)
    names = {term.key for term in point.terms if term.capital and term.standing == "affirmed"}
    # The first words tell look-alikes apart: "staging database" must not become "database".
    opening = first.clause.topic & point.topic
    return (
        count_shared(names, kept) == len(names)
        and len(opening - kept) <= reworded
        and count_shared(point.topic, kept) >= _KEPT_SHARE * len(point.topic)
        and worded.bears_out(point.values) == len(point.values)
        and (worded.denies == point.denies or worded.denies == sentence.denies)
    )
