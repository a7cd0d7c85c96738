"""Facts put through the exact checks, a judge and the decision, with no store."""

from dataclasses import replace

from extractor.core.records import Rejection, Verdict
from extractor.core.workspace import Workspace
from extractor.reports.evaluation.trial import checked, open_trial
from extractor.verify.decide import decide
from tests.support.turns import conversation

PORT = ("user: Set the staging API port to 8443.", "assistant: Done.")
PORT_FACT = "staging API | listens on | port 8443"
PASSES = Verdict("scripted", "whole", "yes", "owner", "no", "as said", {})


def raw(triple, source, **extra):
    parts = zip(("subject", "predicate", "object"), triple.split(" | "), strict=True)
    return {**dict(parts), "confidence": 0.95, "source": source, **extra}


def case_of(lines, triple, source=None, start="2026-04-14T09:00:00Z", **extra):
    """A Case, or the Rejection of the exact checks."""
    return checked([raw(triple, source or f"s1:1-{len(lines)}", **extra)], conversation(*lines, start=start))[0]


def given(verdict, *arguments, **options):
    """The decision on a verdict, which is given by how it differs from a plain pass."""
    return decide(case_of(*arguments, **options), replace(PASSES, **verdict))


def judged(*arguments, **options):
    """The decision on the local judge's verdict."""
    with open_trial(Workspace.open("."), None) as trial:
        return trial.decided([case_of(*arguments, **options)])[0]


def fate(result):
    if isinstance(result, Rejection):
        return result.gate
    return "waits" if result.waits else "rule" if result.fact.rule else "written"
