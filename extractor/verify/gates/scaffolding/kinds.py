"""Scaffolding that cue phrases give away. Each check returns what the fact is, if it is of that kind."""

from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import MOSTLY, Support, share_in
from extractor.verify.reading.vouching import is_by_person
from extractor.verify.text import words

_FEW_TERMS = 2  # a report of a failure with no more than these gives no detail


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
    versioned = any(term.kind == "number" and "." in term.text for term in claim.subject)
    return bool(claim.because or claim.aside or versioned or claim.reports & {"explained", "cure"})


def _about_the_speakers(support: Support) -> bool:
    claim = support.claim
    return bool(claim.subject_reports & {"agent", "party"}) and len([t for t in claim.subject if t.telling]) <= 1


def greeting(support: Support) -> str | None:
    claim = support.claim
    social = "greeting" in claim.predicate_reports or ("greeting" in claim.reports and _about_the_speakers(support))
    return "a greeting or a start-up message" if social and not is_standing_wish(support) else None


def progress(support: Support) -> str | None:
    claim = support.claim
    ongoing = claim.draft.predicate.startswith(("is ", "was ")) and "ing " in f"{claim.draft.predicate} "
    of_the_agent = "agent" in claim.subject_reports and _about_the_speakers(support)
    busy = of_the_agent and (ongoing or "activity" in claim.predicate_reports)
    if ("progress" in claim.reports or busy) and not is_by_person(support) and "cure" not in claim.reports:
        return "a progress update"
    return None


def tool_result(support: Support) -> str | None:
    claim = support.claim
    if support.tools and share_in(support.passages, claim.point) < MOSTLY * share_in(support.tools, claim.point):
        return "a tool result that nobody spoke of"
    counted = any(term.kind == "number" for term in claim.main) or "tool" in claim.subject_reports
    counted = counted or bool(support.tools)
    reading = "output" in claim.predicate_reports or "reading" in claim.reports
    if (_is_status(support) or (reading and counted)) and not is_explained(support) and not is_by_person(support):
        return "a tool result"
    return None


def _is_status(support: Support) -> bool:
    """A figure that holds for the moment, or that a tool gave in answer to a mere "how is it going?"."""
    claim = support.claim
    figures = [term for term in claim.main if term.kind == "number" and term.telling]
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


def passing_state(support: Support) -> str | None:
    """How somebody or something is just now, with no figure or name to keep; or why a person is stepping away."""
    claim = support.claim
    if is_standing_wish(support) or is_explained(support) or any(term.value and term.telling for term in claim.main):
        return None
    is_state = claim.draft.predicate in ("is", "are", "has", "feels") and "moment" in claim.reports
    stepping_away = _about_the_speakers(support) and any("away" in r.clause.cues for r in support.best_sentence)
    named = any(term.capital for term in claim.main)
    return "a passing state" if (is_state or stepping_away) and not named else None


def theme(support: Support) -> str | None:
    claim = support.claim
    said = [term for term in claim.main if term.telling]
    vague = [term for term in said if words.is_vague(term.text.casefold())]
    pinned = any(term.value or term.capital for term in said) or claim.aside or claim.because
    impression = support.rests_on(lambda remark: not remark.by_person and "impression" in remark.clause.cues) > MOSTLY
    return "a vague theme" if (impression or len(vague) > MOSTLY * len(said)) and not pinned else None


def talk(support: Support) -> str | None:
    claim = support.claim
    if is_standing_wish(support):
        return None
    is_talk = (
        "talk" in claim.subject_reports | claim.predicate_reports
        or ("talk" in claim.reports and _about_the_speakers(support))
        or claim.draft.subject.casefold().removeprefix("the ") in ("conversation", "chat", "discussion")
        or support.rests_on(lambda remark: _is_self_talk(support, remark)) > MOSTLY
    )
    return "talk about the conversation" if is_talk else None


def _is_self_talk(support: Support, remark: Remark) -> bool:
    """Whether its sentence is the assistant's account of its own context or memory."""
    return not remark.by_person and any("self" in each.clause.cues for each in support.sentence_of(remark))


def cost_report(support: Support) -> str | None:
    reports = support.claim.reports | support.claim.subject_reports
    paid = any(term.value and term.value.unit in ("dollar", "euro", "cent") for term in support.claim.main)
    usage = reports >= {"tokens", "spent"} or reports >= {"tokens", "occasion"}
    spend = paid and "occasion" in support.claim.subject_reports and "agent" in support.claim.subject_reports
    return "a token or cost report" if (usage or spend) and not is_by_person(support) else None


def bare_failure(support: Support) -> str | None:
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
    short = sum(term.telling for term in claim.point) <= _FEW_TERMS
    return "a bare report that something does not work" if bare or (short and not is_by_person(support)) else None


def _is_recovery(remark: Remark) -> bool:
    """As in "it went down, but it is up again"."""
    clause = remark.clause
    return clause.text.startswith("but ") and clause.tokens[-1].word in ("again", "now") and not clause.negative


def errand(support: Support) -> str | None:
    claim = support.claim
    if is_standing_wish(support):
        return None
    if "errand" in claim.reports and (_about_the_speakers(support) or not is_by_person(support)):
        return "the story of a one-off task"
    session = support.session
    nearby = (*session.before(support.turns[0], 1), *support.turns)
    asked = [turn for turn in nearby if turn.role != "assistant" and "errand" in session.passage(turn).cues]
    answers = {answer.key for turn in asked for answer in session.after(turn, 1)}

    def in_errand(remark: Remark) -> bool:
        return remark.turn.key in answers or (
            remark.turn in asked and (remark.pasted or "errand" in remark.clause.cues)
        )

    if asked and support.rests_on(lambda remark: not in_errand(remark)) < MOSTLY and "lasting" not in claim.reports:
        return "the story of a one-off task"
    return None


def speculation(support: Support) -> str | None:
    claim = support.claim
    if "guess" in claim.predicate_reports or (
        "guess" in claim.reports and not is_by_person(support) and not claim.aside
    ):
        return "a guess"
    if "proposal" in claim.predicate_reports and "agent" in claim.subject_reports:
        return "a proposal, not what was decided"
    return None
