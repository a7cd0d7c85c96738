"""The scaffolding gate: true to its lines, and still not worth keeping."""

from collections.abc import Callable
from functools import partial

from extractor.core.records import Turn
from extractor.verify import diagnosis, stance
from extractor.verify.passages import Remark
from extractor.verify.support import MOSTLY, Support, share_in
from extractor.verify.text import words

_UNSETTLED = {
    "proposed": "a proposal that nobody accepted",
    "asked": "a question that nobody answered with yes",
    "supposed": "a hypothetical",
    "guessed": "a guess",
    "progress": "a progress update",
    "greeting": "a greeting or a start-up message",
    "ordered": "an instruction inside pasted text",
}


def scaffolding(support: Support) -> str | None:
    kinds: tuple[Callable[[Support], str | None], ...] = (
        _turned_down,
        _unsettled,
        _disproved,
        _greeting,
        _progress,
        _tool_result,
        _theme,
        _talk,
        _cost_report,
        _bare_failure,
        _errand,
        _speculation,
    )
    return next((f"it is {kind}" for judge in kinds if (kind := judge(support))), None)


def _is_settled(support: Support, remark: Remark) -> bool:
    """Whether it was meant as fact, or became one."""
    return remark.mood in ("stated", "recalled") or stance.reception(support, remark).adopted


def _supporting(support: Support) -> list[Remark]:
    found = {mention.remark for term in support.claim.point for mention in support.mentions(term)}
    return sorted(found or support.best_sentence, key=lambda remark: remark.order)


def _reports_the_refusal(support: Support) -> bool:
    """A negative word deep in the object ("with free delivery", "to stop the noise") refuses nothing."""
    claim = support.claim
    return claim.denies or any(
        not clause.cues.isdisjoint(("defer", "refuse"))
        or "instead" in clause.marks
        or clause.negative_from <= claim.object_start
        for clause in claim.main_clauses[:1]
    )


def _turned_down(support: Support) -> str | None:
    if _reports_the_refusal(support):
        return None
    claim = support.claim
    terms = [*claim.point, *filter(claim.is_name, claim.subject[:1])]
    remarks = {mention.remark for term in terms for mention in support.mentions(term)} | set(support.translated)
    for remark in sorted(remarks, key=lambda each: each.order):
        answer = stance.reception(support, remark)
        if not (answer.declined and answer.turn) or _is_the_counter_offer(support, remark, answer.turn):
            continue
        otherwise = support.found(terms, partial(_stands_despite, support, answer.turn))
        if support.found(terms, {remark}.__contains__) > otherwise or remark in support.translated:
            fate = "turned down" if answer.verdict == "refused" else "put off"
            return f"a proposal that was {fate} in line {answer.turn.line}"
    return None


def _is_the_counter_offer(support: Support, proposal: Remark, refusal: Turn) -> bool:
    """After "no, weekly", a fact takes its wording from the proposal and its value from the answer."""
    claim = support.claim
    first = [term for term in claim.point if term.start >= claim.object_start][:1]
    mentions = [mention for term in first for mention in support.mentions(term)]
    return not any(mention.remark.turn is proposal.turn for mention in mentions) and any(
        m.exact and m.remark.turn is refusal and m.term.standing == "affirmed" and not m.remark.clause.negative
        for m in mentions
    )


def _stands_despite(support: Support, refusal: Turn, remark: Remark) -> bool:
    """The assistant's "fine, Redis can wait" names the thing, and does not adopt it."""
    independent = remark.by_person or remark.turn.line < refusal.line or "done" in remark.clause.cues
    return independent and _is_settled(support, remark) and not remark.clause.negative


def _unsettled(support: Support) -> str | None:
    """The point, or one of its values or names, is found only where nothing was asserted."""
    claim = support.claim

    def counts(remark: Remark) -> bool:
        answer = stance.reception(support, remark).turn
        amended = answer is not None and _is_the_counter_offer(support, remark, answer)
        return _is_settled(support, remark) or (
            remark.mood == "proposed" and (amended or _reports_the_refusal(support))
        )

    doubtful = [remark for remark in _supporting(support) if not counts(remark)]
    if doubtful and support.rests_on(counts) < MOSTLY:
        return _UNSETTLED[max(doubtful, key=support.held_by).mood]
    for term in (*claim.point, *claim.subject[: len(claim.subject) == 1]):
        remarks = [mention.remark for mention in support.mentions(term)]
        if remarks and term.standing == "affirmed" and not any(map(counts, remarks)):
            presupposed = term in claim.subject and any(remark.mood in ("asked", "progress") for remark in remarks)
            confirmed = any(tool.mentions(term) for tool in support.tools)
            if not presupposed and not confirmed and term.telling and (term.value or claim.is_name(term)):
                return _UNSETTLED[remarks[-1].mood]
    return None


def _disproved(support: Support) -> str | None:
    turn = None if support.claim.denies else diagnosis.disproof(support)
    return f"a diagnosis that line {turn.line} disproves" if turn else None


def is_by_person(support: Support) -> bool:
    return support.rests_on(lambda remark: remark.by_person and remark.mood == "stated") >= MOSTLY


def is_standing_wish(support: Support) -> bool:
    """A person's standing wish may well be about greetings, progress reports or tokens."""
    wished = any(r.by_person and not r.clause.cues.isdisjoint(("standing", "command", "wish")) for r in support.remarks)
    return (
        "attitude" in support.claim.reports
        and "talk" not in support.claim.predicate_reports
        and (wished or is_by_person(support))
    )


def is_explained(support: Support) -> bool:
    """With a cause, a version or a way round it, a passing event becomes knowledge."""
    claim = support.claim
    versioned = any(term.value and term.value.kind == "number" and "." in term.text for term in claim.subject)
    return bool(claim.because or claim.aside or versioned or claim.reports & {"explained", "cure"})


def _about_the_speakers(support: Support) -> bool:
    claim = support.claim
    return bool(claim.subject_reports & {"agent", "party"}) and len([t for t in claim.subject if t.telling]) <= 1


def _greeting(support: Support) -> str | None:
    claim = support.claim
    social = "greeting" in claim.predicate_reports or ("greeting" in claim.reports and _about_the_speakers(support))
    return "a greeting or a start-up message" if social and not is_standing_wish(support) else None


def _progress(support: Support) -> str | None:
    claim = support.claim
    ongoing = claim.draft.predicate.startswith(("is ", "was ")) and "ing " in f"{claim.draft.predicate} "
    busy = (
        (ongoing or "activity" in claim.predicate_reports)
        and "agent" in claim.subject_reports
        and _about_the_speakers(support)
    )
    if ("progress" in claim.reports or busy) and not is_by_person(support) and "cure" not in claim.reports:
        return "a progress update"
    return None


def _tool_result(support: Support) -> str | None:
    claim = support.claim
    if support.tools and share_in(support.passages, claim.point) < MOSTLY * share_in(support.tools, claim.point):
        return "a tool result that nobody spoke of"
    counted = any(term.value and term.value.kind == "number" for term in claim.main) or "tool" in claim.subject_reports
    counted = counted or bool(support.tools)
    reading = "output" in claim.predicate_reports or "reading" in claim.reports
    if (_is_status(support) or (reading and counted)) and not is_explained(support) and not is_by_person(support):
        return "a tool result"
    return None


def _is_status(support: Support) -> bool:
    """A figure that holds for the moment, or that a tool gave in answer to a mere "how is it going?"."""
    claim = support.claim
    figures = [term for term in claim.main if term.value and term.value.kind == "number" and term.telling]
    remarks = [each for term in figures for m in support.mentions(term) for each in support.sentence_of(m.remark)]
    changed = any("change" in remark.clause.marks or "done" in remark.clause.cues for remark in remarks)
    if not remarks or changed or any(remark.by_person or remark.mood != "stated" for remark in remarks):
        return False
    if any("momentary" in remark.clause.cues for remark in remarks):
        return True
    asked = [turn for turn in support.session.before(remarks[0].turn, 2) if turn.role != "assistant"][-1:]
    idly = any(
        "status" in passage.cues and not any(passage.mentions(term) for term in claim.terms if term.telling)
        for passage in map(support.session.passage, asked)
    )
    return idly and share_in(support.tools, figures) > 0


def _theme(support: Support) -> str | None:
    claim = support.claim
    said = [term for term in claim.main if term.telling]
    vague = [term for term in said if words.is_vague(term.text.casefold())]
    pinned = any(term.value or term.capital for term in said) or claim.aside or claim.because
    impression = support.rests_on(lambda remark: not remark.by_person and "impression" in remark.clause.cues) > MOSTLY
    return "a vague theme" if (impression or len(vague) > MOSTLY * len(said)) and not pinned else None


def _talk(support: Support) -> str | None:
    claim = support.claim
    if is_standing_wish(support):
        return None
    about = "talk" in claim.reports and _about_the_speakers(support)
    about = about or support.rests_on(lambda remark: _is_self_talk(support, remark)) > MOSTLY
    about = about or claim.draft.subject.casefold().removeprefix("the ") in ("conversation", "chat", "discussion")
    return (
        "talk about the conversation"
        if about or "talk" in claim.subject_reports | (claim.predicate_reports & {"talk"})
        else None
    )


def _is_self_talk(support: Support, remark: Remark) -> bool:
    """Whether its sentence is the assistant's account of its own context or memory."""
    return not remark.by_person and any("self" in each.clause.cues for each in support.sentence_of(remark))


def _cost_report(support: Support) -> str | None:
    reports = support.claim.reports | support.claim.subject_reports
    paid = any(term.value and term.value.unit in ("dollar", "euro", "cent") for term in support.claim.main)
    usage = reports >= {"tokens", "spent"} or reports >= {"tokens", "occasion"}
    spend = paid and "occasion" in support.claim.subject_reports and "agent" in support.claim.subject_reports
    return "a token or cost report" if (usage or spend) and not is_by_person(support) else None


def _bare_failure(support: Support) -> str | None:
    claim = support.claim
    reports = claim.reports | claim.subject_reports
    if not reports & {"failure", "environment"} or is_standing_wish(support):
        return None
    passed = "passing" in support.cues or any("passing" in clause.cues for clause in claim.main_clauses)
    passed = passed or any(_is_recovery(remark) for remark in support.best_sentence)
    if passed and "cure" not in claim.predicate_reports:
        return "a passing error that went away"
    if "environment" in reports and not claim.reports & {"cure", "remedy"} and not is_by_person(support):
        return "a failure of the agent's environment"
    if "failure" not in claim.reports or is_explained(support):
        return None
    bare = "tool" in claim.subject_reports or "agent" in claim.subject_reports
    short = (
        len([term for term in claim.point if term.telling]) <= 2
        and "failure" in claim.predicate_reports | claim.reports
    )
    return "a bare report that something does not work" if bare or (short and not is_by_person(support)) else None


def _is_recovery(remark: Remark) -> bool:
    """ "..., but it is up again"."""
    clause = remark.clause
    return clause.text.startswith("but ") and clause.tokens[-1].word in ("again", "now") and not clause.negative


def _errand(support: Support) -> str | None:
    claim = support.claim
    if is_standing_wish(support):
        return None
    if "errand" in claim.reports and (_about_the_speakers(support) or not is_by_person(support)):
        return "the story of a one-off task"
    asked = [r.turn for r in support.remarks if r.by_person and "errand" in r.clause.cues]
    asked += [
        t
        for t in support.session.before(support.turns[0], 1)
        if t.role != "assistant" and "errand" in support.session.passage(t).cues
    ]
    answers = {answer.key for turn in asked for answer in support.session.after(turn, 1)}

    def in_errand(remark: Remark) -> bool:
        return remark.turn.key in answers or (
            remark.turn in asked and (remark.pasted or "errand" in remark.clause.cues)
        )

    if asked and support.rests_on(lambda remark: not in_errand(remark)) < MOSTLY and not claim.reports & {"lasting"}:
        return "the story of a one-off task"
    return None


def _speculation(support: Support) -> str | None:
    claim = support.claim
    if "guess" in claim.predicate_reports or (
        "guess" in claim.reports and not is_by_person(support) and not claim.aside
    ):
        return "a guess"
    if "proposal" in claim.predicate_reports and "agent" in claim.subject_reports:
        return "a proposal, not what was decided"
    return None
