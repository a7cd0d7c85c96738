"""Tries each known kind of scaffolding, then the classifier."""

from collections.abc import Callable

from extractor.core.settings import Settings
from extractor.verify.gates.scaffolding import classifier, kinds, unsettled
from extractor.verify.reading.support import Support

_KINDS: tuple[Callable[[Support], str | None], ...] = (
    unsettled.turned_down,
    unsettled.unasserted,
    unsettled.disproved,
    kinds.greeting,
    kinds.progress,
    kinds.tool_result,
    kinds.passing_state,
    kinds.theme,
    kinds.talk,
    kinds.cost_report,
    kinds.bare_failure,
    kinds.errand,
    kinds.speculation,
)


def scaffolding(support: Support, settings: Settings) -> str | None:
    for check in _KINDS:
        if kind := check(support):
            return f"it is {kind}"
    return classifier.worded_as_scaffolding(support, settings)
