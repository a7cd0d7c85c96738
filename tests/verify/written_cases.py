"""Reads cases/*.txt: conversations, each with facts that should be kept and facts that should not.

    # SESSION DAY
    user: what was said            (also assistant, guest, tool and memory; \\n is a line break)
    LABEL LINES [KIND] | subject | predicate | object [| because]

`true` and `rule` facts should be kept, and `rule` ones should also be marked as rules.
The other labels name what is wrong. Each line of cases/*.pairs is an old fact and a new one:

    replaces, repeats or resembles # what the user said | subject | predicate | object # the same, a month later
"""

from dataclasses import dataclass
from pathlib import Path

from extractor.reports.evaluation.reconciling import Pair, said
from tests.support.turns import conversation

FOLDER = Path(__file__).with_name("cases")
KEPT = ("true", "rule")
LABELS = (*KEPT, "changed", "invented", "reversed", "scaffolding")


@dataclass(frozen=True)
class Written:
    turns: list
    facts: list  # of (label, an item in the shape of --facts)


def read(*names):
    turns, facts = [], []
    for name in names:
        for block in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split("\n# ")[1:]:
            heading, *lines = block.strip().splitlines()
            session, day = heading.split()
            lines_said = [line.replace("\\n", "\n") for line in lines if line.split()[0] not in LABELS]
            turns += conversation(*lines_said, session=session, start=f"{day}T09:00:00Z")
            facts += [_fact(line, session) for line in lines if line.split()[0] in LABELS]
    return Written(turns, facts)


def read_pairs(name):
    lines = (FOLDER / f"{name}.pairs").read_text(encoding="utf-8").splitlines()[1:]
    return [
        Pair(f"{name}-{n}", relation, name, _said(old, f"old{n}", "2026-05-04"), _said(new, f"new{n}", "2026-06-08"))
        for n, (relation, old, new) in enumerate((line.split(" # ") for line in lines), 2)
    ]


def _said(side, session, day):
    words, *triple = side.split(" | ")
    return said(triple, conversation(f"user: {words}", session=session, start=f"{day}T09:00:00Z"))


def _fact(line, session):
    head, *parts = line.split(" | ")
    label, lines, *kind = head.split()
    fact = dict(zip(("subject", "predicate", "object", "because"), parts, strict=False))
    return label, {**fact, "kind": kind[0] if kind else None, "confidence": 0.95, "source": f"{session}:{lines}"}
