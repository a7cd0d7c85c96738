"""What became of a proposal or a question: accepted, turned down, put off, or never answered."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from extractor.core.records import Turn
from extractor.verify.passages import Passage, Remark
from extractor.verify.support import Support

Verdict = Literal["accepted", "done", "refused", "deferred", "open"]

_REACH = 12  # turns after a proposal in which its answer is looked for
_BARE = 2  # an answer with more words of its own than this is about something else
_OPEN_MOODS = ("proposed", "asked", "supposed", "guessed")


class Reception(NamedTuple):
    verdict: Verdict  # "done": nobody said yes, but the assistant reports having done it
    turn: Turn | None = None


def reception(support: Support, proposal: Remark) -> Reception:
    """An answer that names the proposal outweighs a bare yes or no, and a later one an earlier one."""
    return _reception(support, proposal) if proposal.mood in _OPEN_MOODS else Reception("open")


@lru_cache(maxsize=64)  # several gates ask about the same few remarks
def _reception(support: Support, proposal: Remark) -> Reception:
    if proposal.mood == "guessed":
        return _confirmation(support, proposal)
    named = bare = done = None
    first_reply = True
    for turn in support.session.after(proposal.turn, _REACH):
        passage = support.session.passage(turn)
        cited = turn in support.turns
        if turn.role == "assistant":
            if (cited or proposal.by_person) and not done and _carries_out(support, proposal, passage):
                done = Reception("done", turn)
        elif cited or not (named or (bare and bare.verdict == "accepted")):
            if verdict := _named_verdict(support, proposal, passage, cited=cited):
                named = Reception(verdict, turn)
            elif (first_reply or cited) and (verdict := _bare_verdict(support, proposal, passage, first_reply)):
                bare = Reception(verdict, turn) if first_reply or verdict == "accepted" else bare
            first_reply = False
        if not cited and turn.line > support.turns[-1].line and not first_reply and (named or bare):
            break
    return named or bare or done or Reception("open")


def _confirmation(support: Support, guess: Remark) -> Reception:
    """A guess stands once a person answers it with "that was it"."""
    for turn in support.session.after(guess.turn, 1):
        cues = support.session.passage(turn).cues
        if turn.role != "assistant" and "confirm" in cues and "disprove" not in cues:
            return Reception("accepted", turn)
    return Reception("open")


def _carries_out(support: Support, proposal: Remark, reply: Passage) -> bool:
    stated = [remark for remark in reply.remarks if remark.mood == "stated"]
    if proposal.mood == "asked" and stated[:1] and "accept" in stated[0].clause.cues:
        return True
    done = [remark for remark in stated if "done" in remark.clause.cues]
    if any(_shared(support, proposal, remark) for remark in done):
        return proposal.mood != "supposed"
    # A bare "done" does not say which of several proposals was carried out.
    return (
        not _is_idle(support, proposal)
        and not _other_proposals(support, proposal)
        and any(not r.clause.topic for r in done)
    )


def _other_proposals(support: Support, proposal: Remark) -> list[Remark]:
    offered = [
        each for each in support.session.passage(proposal.turn).remarks if each.mood == "proposed" and each.clause.topic
    ]
    choice = any(each.clause.tokens[0].word == "or" for each in support.sentence_of(proposal))
    return [each for each in offered if each is not proposal and (choice or each.sentence != proposal.sentence)]


def _is_idle(support: Support, proposal: Remark) -> bool:
    """Whether it is a hypothetical, or the answer to one."""
    asked = (
        remark for turn in support.session.before(proposal.turn, 1) for remark in support.session.passage(turn).remarks
    )
    return proposal.mood == "supposed" or any(remark.mood == "supposed" for remark in asked)


def _shared(support: Support, proposal: Remark, remark: Remark) -> list[bool]:
    """For each term that the remark takes up from the proposal, whether it affirms it."""
    whole = support.sentence_of(proposal) if proposal.item else [proposal]  # a list item is one offer
    terms = [term for each in whole for term in each.clause.terms if term.key in each.clause.topic or term.inner]
    passage = support.session.passage(remark.turn)
    return [
        m.term.standing == "affirmed"
        for term in terms
        for m in passage.mentions(term)
        if m.remark is remark and m.exact
    ]


def _named_verdict(support: Support, proposal: Remark, reply: Passage, *, cited: bool) -> Verdict | None:
    verdict: Verdict | None = None
    for remark in reply.remarks:
        if remark.pasted:
            continue
        choices = {int(cue.partition(" ")[2]) for cue in remark.clause.cues if cue.startswith("choice ")}
        if proposal.item and choices and not remark.clause.denials:
            verdict = "accepted" if proposal.item in choices else verdict or "refused"
        elif shared := _shared(support, proposal, remark):
            nearby = [remark, *(each for each in _neighbours(reply, remark) if not each.clause.topic)]
            if not any(shared) and not proposal.clause.denials:
                verdict = "refused"
            elif cued := _verdict(nearby, denials=False):
                verdict = cued
            elif cited and remark.mood == "stated" and support.rests_on(lambda each: each is remark) >= 0.5:  # noqa: B023
                verdict = "accepted"
    return verdict


def _neighbours(reply: Passage, remark: Remark) -> list[Remark]:
    following = reply.remarks[remark.position + 1 : remark.position + 2]
    return [each for each in (*reply.sentence_of(remark), *following) if each is not remark]


def _bare_verdict(support: Support, proposal: Remark, reply: Passage, first_reply: bool) -> Verdict | None:
    """A yes or no that names nothing answers the whole of the turn before it."""
    rivals = _other_proposals(support, proposal)
    own = [remark for remark in reply.remarks if not remark.pasted]
    elsewhere = {r.sentence for r in own if any(_shared(support, other, r) for other in rivals)}
    bare = [remark for remark in own if len(remark.clause.topic) <= _BARE and remark.sentence not in elsewhere]
    if _is_idle(support, proposal) or not (first_reply or len(own) == 1):  # "ok" is too little here
        bare = [remark for remark in bare if "commit" in remark.clause.cues or _verdict([remark]) != "accepted"]
    for remark in bare:
        if _verdict([remark]):
            return _verdict([each for each in bare if 0 <= each.sentence - remark.sentence <= 1])
    return None


def _verdict(remarks: Sequence[Remark], *, denials: bool = True) -> Verdict | None:
    """ "Sounds good, but not now" is no yes."""
    cues = {cue for remark in remarks for cue in remark.clause.cues}
    if "defer" in cues:
        return "deferred"
    refusing = [r for r in remarks if "refuse" in r.clause.cues and (not r.clause.topic or "accept" not in cues)]
    if refusing and (denials or not all(remark.clause.denials and remark.clause.topic for remark in refusing)):
        return "refused"
    return "accepted" if "accept" in cues else None
