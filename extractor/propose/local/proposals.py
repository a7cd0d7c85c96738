"""What became of a proposal, a question or a guess: accepted, turned down, put off, or never answered."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from extractor.core.records import Turn
from extractor.propose.local.remarks import Passage, Remark, Session

# "done": nobody said yes in so many words, but the assistant went ahead.
Verdict = Literal["accepted", "done", "refused", "deferred", "open"]

_REACH = 12  # turns after a proposal in which its answer is looked for
_MOST_CLAUSES = 30  # of a reply, and of rival proposals; they are compared pair by pair
_BARE = 2  # an answer with more words of its own than this is about something else


class Reception(NamedTuple):
    verdict: Verdict
    turn: Turn | None = None


_OPEN = Reception("open")


def answer_to(remark: Remark, session: Session, cited: Sequence[Turn]) -> Reception:
    """How the remark was received. A reply among the `cited` turns is read more leniently than a later one."""
    if remark.mood == "guessed":
        return _confirmation(remark, session)
    return _answer(remark, session, cited) if remark.mood in ("proposed", "asked", "supposed") else _OPEN


def _confirmation(guess: Remark, session: Session) -> Reception:
    """A guess stands once a person answers it with "that was it"."""
    for turn in session.after(guess.turn, 1):
        cues = session.passage(turn).cues
        if turn.role != "assistant" and "confirm" in cues and "disprove" not in cues:
            return Reception("accepted", turn)
    return _OPEN


def _answer(remark: Remark, session: Session, cited: Sequence[Turn]) -> Reception:
    """An answer that names the proposal outweighs a bare yes or no, and a later one an earlier one."""
    proposal = _Proposal(session, remark)
    named = bare = done = None
    replies = 0
    for turn in session.after(remark.turn, _REACH):
        reply, is_cited = session.passage(turn), turn in cited
        if not is_cited and replies and (named or bare) and turn.line > cited[-1].line:
            break
        if turn.role == "assistant":
            if not done and (is_cited or remark.by_person) and proposal.is_carried_out(reply, answered=replies == 1):
                done = Reception("done", turn)
            continue
        replies += 1
        if verdict := proposal.named_verdict(reply, lenient=is_cited):
            named = Reception(verdict, turn)
        elif replies == 1 and (verdict := proposal.bare_verdict(reply, at_once=True)):
            bare = Reception(verdict, turn)
        elif is_cited and proposal.bare_verdict(reply, at_once=False) == "accepted":
            bare = Reception("accepted", turn)
    return named or bare or done or _OPEN


class _Proposal:
    def __init__(self, session: Session, remark: Remark) -> None:
        self._session = session
        self._remark = remark
        self._parts = self._offer(remark)
        offered = (each for each in session.passage(remark.turn).remarks if each.mood == "proposed")
        self._others = [each for each in offered if each.clause.topic and each not in self._parts][:_MOST_CLAUSES]
        earlier = (session.passage(turn) for turn in session.before(remark.turn, 1))
        # A hypothetical, or the answer to one: a polite "ok" does not make it a plan.
        self._idle = remark.mood == "supposed" or any(r.mood == "supposed" for each in earlier for r in each.remarks)

    def _offer(self, remark: Remark) -> Sequence[Remark]:
        """A sentence is one offer, unless it is "this, or that" or "this, and that"."""
        sentence = self._session.passage(remark.turn).sentence_of(remark)
        if any(each.clause.tokens[0].word == "or" for each in sentence):
            return [remark]
        numbered = dict(zip(sentence, accumulate(int(each.clause.adds) for each in sentence), strict=True))
        return [each for each in sentence if numbered[each] == numbered[remark]]

    def is_carried_out(self, reply: Passage, *, answered: bool) -> bool:
        """`answered`: a person has replied once since, so the assistant is acting on that reply."""
        stated = [remark for remark in reply.remarks if remark.mood in ("stated", "progress")][:_MOST_CLAUSES]
        if self._remark.mood == "asked":
            return any("accept" in remark.clause.cues for remark in stated[:1]) or "done" in reply.cues
        acting = [remark for remark in stated if remark.mood == "progress" or remark.clause.cues & {"done", "act"}]
        if self._idle or not acting:
            return False
        if any(any(_shared(self._parts, reply, remark)) for remark in acting):
            return True
        elsewhere = any(any(_shared(self._others, reply, remark)) for remark in stated)
        return not elsewhere and (answered or not self._others) and not self._is_passed_over(reply)

    def _is_passed_over(self, reply: Passage) -> bool:
        """Whether the person, just before this reply, took up another proposal."""
        answers = (self._session.passage(turn) for turn in self._session.before(reply.turn, 1))
        return any(any(_shared(self._others, answer, remark)) for answer in answers for remark in answer.remarks)

    def named_verdict(self, reply: Passage, *, lenient: bool) -> Verdict | None:
        """`lenient`: taking up the proposal's words without objection is enough."""
        verdict: Verdict | None = None
        # Beside an outright yes to another offer, merely naming this one is no yes.
        lenient = lenient and not any(
            _verdict([remark]) == "accepted" and _shared(self._others, reply, remark) for remark in _own_words(reply)
        )
        for remark in _own_words(reply):
            choices = {int(cue.partition(" ")[2]) for cue in remark.clause.cues if cue.startswith("choice ")}
            shared = _shared(self._parts, reply, remark)
            if self._remark.item and choices and not remark.clause.denials:
                verdict = "accepted" if self._remark.item in choices else verdict or "refused"
            elif shared and len(shared) >= len(_shared(self._others, reply, remark, best=True)):
                nearby = [remark, *(each for each in _neighbours(reply, remark) if not each.clause.topic)]
                plain = lenient and remark.mood == "stated" and not remark.clause.negative and not self._idle
                if not any(shared) and not self._remark.clause.denials:
                    verdict = "refused"
                else:
                    verdict = _verdict(nearby, of_named=True) or verdict or ("accepted" if plain else None)
        return verdict

    def bare_verdict(self, reply: Passage, *, at_once: bool) -> Verdict | None:
        """A yes or no that names nothing answers the whole of the turn before it."""
        own = _own_words(reply)
        taken = [remark for remark in own if _shared(self._others, reply, remark)]
        spoken_for = {*taken, *(each for remark in taken for each in _neighbours(reply, remark))}
        bare = [remark for remark in own if len(remark.clause.topic) <= _BARE and remark not in spoken_for]
        if self._idle or not (at_once or len(own) == 1):
            bare = [remark for remark in bare if "commit" in remark.clause.cues or _verdict([remark]) != "accepted"]
        for remark in bare:
            if _verdict([remark]):
                return _verdict([each for each in bare if 0 <= each.sentence - remark.sentence <= 1])
        return None


def _own_words(reply: Passage) -> list[Remark]:
    return [remark for remark in reply.remarks if not remark.pasted][:_MOST_CLAUSES]


def _shared(offers: Sequence[Remark], reply: Passage, remark: Remark, *, best: bool = False) -> list[bool]:
    """For each term that the remark takes up from the offers (or from the `best` one), whether it affirms it."""
    each_offer = [
        [
            mention.term.standing == "affirmed"
            for term in offer.clause.terms
            if term.key in offer.clause.topic or term.inner
            for mention in reply.mentions(term)
            if mention.remark is remark and mention.exact
        ]
        for offer in offers
    ]
    return max(each_offer, key=len, default=[]) if best else [each for shared in each_offer for each in shared]


def _neighbours(reply: Passage, remark: Remark) -> list[Remark]:
    """The rest of its sentence, and a bare answer right after it: "Redis? No." """
    following = [each for each in reply.remarks[remark.position + 1 : remark.position + 2] if not each.clause.topic]
    return [each for each in (*reply.sentence_of(remark), *following) if each is not remark]


def _verdict(remarks: Sequence[Remark], *, of_named: bool = False) -> Verdict | None:
    """A yes counts last, since "sounds good, but not now" is no yes."""
    cues = {cue for remark in remarks for cue in remark.clause.cues}
    if "defer" in cues:
        return "deferred"
    for remark in remarks:
        of_something_else = remark.clause.topic and ("accept" in cues or (of_named and remark.clause.denials))
        if "refuse" in remark.clause.cues and not of_something_else:
            return "refused"
    return "accepted" if cues & {"accept", "commit", "confirm"} else None
