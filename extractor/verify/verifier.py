"""Every candidate, from any model, passes the same gates in the same order."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence

from extractor.collect.cleaning.redact import redact
from extractor.core.records import Candidate, Citation, Evidence, Gate, Rejection, Turn, Verified
from extractor.core.settings import Settings
from extractor.verify import confidence_bands, dating
from extractor.verify.gates import schema
from extractor.verify.gates.citation import MAX_CITED, citation
from extractor.verify.gates.concrete import concrete
from extractor.verify.gates.confidence import confidence
from extractor.verify.gates.echo import echo
from extractor.verify.gates.grounding.gate import Grounding
from extractor.verify.gates.grounding.tails import without_invented_tail
from extractor.verify.gates.scaffolding.gate import scaffolding
from extractor.verify.gates.secret import secret
from extractor.verify.reading.claim import Claim
from extractor.verify.reading.session import Session, Vocabulary
from extractor.verify.reading.support import MOSTLY, Support
from extractor.verify.reading.vouching import acceptances
from extractor.verify.rules import is_rule
from extractor.verify.waiting import reason_to_wait

_log = logging.getLogger(__name__)

_MAX_EVIDENCE = 1000  # characters of a turn that are kept as evidence


class _Rejected(Exception):
    def __init__(self, gate: Gate, reason: str) -> None:
        self.gate, self.reason = gate, reason


class Verifier:
    def __init__(self, turns: Iterable[Turn], settings: Settings) -> None:
        """`turns`: every turn that may be cited, context included."""
        grouped: defaultdict[str, list[Turn]] = defaultdict(list)
        for turn in turns:
            grouped[turn.session].append(turn)
        self._sessions = {name: Session(name, own) for name, own in grouped.items()}
        everywhere = Vocabulary(turn.text for own in grouped.values() for turn in own)
        self._grounding = Grounding(everywhere, settings)
        self._settings = settings

    def check(self, raw: object) -> Verified | Rejection:
        """`raw` is one item in the shape of `--facts`. Bad input is a rejection, never an error."""
        try:
            return self._pass_gates(raw)
        except _Rejected as rejected:
            return _rejection(raw, rejected.gate, rejected.reason)

    def _pass_gates(self, raw: object) -> Verified:
        try:
            draft = schema.read_draft(raw)
        except ValueError as error:
            raise _Rejected("schema", str(error)) from None
        _require("confidence", confidence(draft))
        _require("concrete", concrete(draft))
        try:
            source, turns = citation(draft, self._sessions)
        except ValueError as error:
            raise _Rejected("citation", str(error)) from None
        cited = _support_for(draft, self._sessions[source.session], turns)
        support = self._grounded(cited)
        _require("scaffolding", scaffolding(support, self._settings))
        _require("echo", echo(support))
        _require("secret", secret(cited.claim))
        if support.claim is not cited.claim:
            _log.info("Kept a fact from %s without a reason or a detail that those lines do not give", source)
        return _verified(support, source, self._settings)

    def _grounded(self, cited: Support) -> Support:
        """The claim as it is, or else without a reason or a closing phrase that the turns do not bear out."""
        support, ungrounded = self._grounding.check(cited)
        if ungrounded and (draft := cited.claim.without_reason()):
            bare, still = self._grounding.check(_support_for(draft, cited.session, cited.turns))
            if not still and self._grounding.may_drop_reason(cited, bare):
                return bare
        _require("grounding", ungrounded)
        if draft := without_invented_tail(support, self._settings):
            shortened = _support_for(draft, support.session, support.turns)
            if self._grounding.bears_out(shortened):
                return shortened
        return support


def check_rewording(triple: tuple[str, str, str], quotes: Sequence[Turn], settings: Settings) -> str | None:
    """Why a new wording of known facts is not borne out by their stored quotes, if it is not."""
    try:
        draft = schema.read_draft(dict(zip(("subject", "predicate", "object"), triple, strict=True), confidence=1))
    except ValueError as error:
        return str(error)
    support = _support_for(draft, Session("quotes", quotes), quotes)
    grounding = Grounding(Vocabulary(turn.text for turn in quotes), settings)
    return secret(support.claim) or concrete(draft) or grounding.check(support)[1]


def _support_for(draft: schema.Draft, session: Session, turns: Sequence[Turn]) -> Support:
    return Support(Claim(draft, turns[-1].day, session.passage(turns[-1]).language.code), session, turns)


def _require(gate: Gate, failure: str | None) -> None:
    if failure:
        raise _Rejected(gate, failure)


def _rejection(raw: object, gate: Gate, reason: str) -> Rejection:
    """Rejections are stored and printed, so they too are redacted, and cut to a sane length."""
    given = schema.given_fields(raw)
    parts = (schema.one_line(given.get(key, "")) for key in ("subject", "predicate", "object", "source"))
    subject, predicate, object_, source = (redact(part)[: schema.MAX_OBJECT] for part in parts)
    return Rejection(subject, predicate, object_, source, gate, redact(reason))


def _verified(support: Support, cited: Citation, settings: Settings) -> Verified:
    draft = support.claim.draft
    turns = _with_acceptance(support)
    candidate = Candidate(
        subject=draft.subject,
        predicate=draft.predicate,
        object=draft.object,
        date=dating.date_of(support),
        confidence=min(draft.confidence, confidence_bands.ceiling(support, settings)),
        source=_mended(cited, turns),
        kind=draft.kind,
        because=draft.because,
        quote=draft.quote,
        until=dating.until_of(support),
        repeats=draft.repeats,
        replaces=draft.replaces,
        unsure=draft.unsure,
    )
    evidence = tuple(Evidence(t.key, f"{t.session}:{t.line}", t.role, t.at, _quote(support, t)) for t in turns)
    last = turns[-1]
    return Verified(candidate, evidence, last.scope, last.day, reason_to_wait(support), is_rule(support))


def _with_acceptance(support: Support) -> list[Turn]:
    """The cited turns, and the "yes" just outside them, if the fact is only a proposal without it."""
    turns, accepted = list(support.turns), acceptances(support)
    if not accepted or len(turns) == MAX_CITED or any(turn in turns for turn in accepted):
        return turns
    if support.rests_on(lambda remark: remark.mood == "stated") >= MOSTLY:
        return turns
    return sorted([*turns, accepted[0]], key=lambda turn: turn.line)


def _mended(cited: Citation, turns: list[Turn]) -> Citation:
    """The citation as given, with the lines that were added, in order and with no overlap."""
    added = [(turn.line, turn.line) for turn in turns if not cited.covers(turn.line)]
    ranges: list[tuple[int, int]] = []
    for first, last in sorted([*cited.ranges, *added]):
        if ranges and first <= ranges[-1][1] + 1:
            first, last = ranges[-1][0], max(last, ranges.pop()[1])
        ranges.append((first, last))
    return Citation(cited.session, tuple(ranges))


def _quote(support: Support, turn: Turn) -> str:
    """The turn's text; of a long one, the part around the clause that holds most of the fact."""
    if len(turn.text) <= _MAX_EVIDENCE:
        return turn.text
    passage = support.session.passage(turn)
    held = {each: {term.key for term in support.claimed.intersection(each.clause.terms)} for each in passage.remarks}
    best = max(held, key=lambda remark: len(held[remark]), default=None)
    text = turn.text if best is None or best.clause.text in turn.text else passage.text
    start = max(0, text.find(best.clause.text) - _MAX_EVIDENCE // 3) if best else 0
    end = start + _MAX_EVIDENCE
    return f"{'… ' if start else ''}{text[start:end].strip()}{' …' if end < len(text) else ''}"
