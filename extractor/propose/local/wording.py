"""A claim as subject, predicate and object. A small model garbles, so its wording must keep to the sentence."""

import re

from extractor.propose.local.claims import Claim, shared
from extractor.propose.local.sentences import read_plain

Triple = tuple[str, str, str]

_KEPT_SHARE = 0.6  # of the sentence's words
_NO_SUBJECT = frozenset(
    """i we you u it they that this these those there he she me us my our your what which who when whenever if after
    before because since so while and but or never always no not don't dont please now both all""".split()
)
_SIMPLE = re.compile(
    r"""(?P<subject>(?:[^\s,:;]+\ ){1,6}?)
        (?P<predicate>(?:now\ )?(?:is|are|was|were|has|have|must|will)(?:\ (?:now|not|never|be|been|always))*
           (?:\ [a-z]{2,20}ed)?(?:\ (?:in|on|at|to|by|for|from|with))?)
        \ (?P<object>.+)""",
    re.VERBOSE,
)
_NOT_IN_A_SUBJECT = _NO_SUBJECT - {"our", "all", "both", "this"} | {"says", "say", "said"}


def split_plainly(claim: Claim) -> Triple | None:
    """ "X is Y" needs no model: it is cut in three and keeps every word."""
    match = _SIMPLE.fullmatch(claim.text) if claim.sentence.english and not (claim.before or claim.agreed) else None
    if match is None or not _NOT_IN_A_SUBJECT.isdisjoint(match["subject"].lower().split()):
        return None
    return match["subject"].strip(), match["predicate"], match["object"]


def verbatim(claim: Claim) -> Triple:
    """Plain, but as true as the transcript."""
    text = f"{claim.before.text}: {claim.text}" if claim.before else claim.text
    if claim.agreed:
        return "The user", "agreed to", text
    if claim.sentence.by_person:
        return "The user", "instructed" if claim.rule else "stated", text
    return "The agent", "reported", text


def is_faithful(triple: Triple, claim: Claim) -> bool:
    """It names its subject, keeps the values, the denial and most of the words, and adds none of its own."""
    sentence = claim.sentence
    worded, subject = read_plain(" ".join(triple), sentence.turn), read_plain(triple[0], sentence.turn)
    if worded is None or subject is None or triple[0].lower().split()[0] in _NO_SUBJECT - {"our", "all"}:
        return False
    sources = [sentence, *filter(None, [claim.before])]
    known = frozenset(term.key for source in sources for term in source.terms)
    added = len(worded.topic) - shared(worded.topic, known)
    return (
        bool(subject.topic or subject.values)
        and shared(subject.topic, known) == len(subject.topic)
        and added <= 1
        and shared(sentence.topic, worded.topic) >= _KEPT_SHARE * len(sentence.topic)
        and worded.bears_out(sentence.values) == len(sentence.values)
        and all(any(source.bears_out([value]) for source in sources) for value in worded.values)
        and worded.denies == sentence.denies
    )
