"""Tool calls and their results, which ride as excerpts on the assistant's next words.

Results are most of a transcript's bytes, so one is decoded only if it is a recall or among the last before a kept turn.
"""

from collections import deque
from typing import NamedTuple

import msgspec

from extractor.agents.shared.reader import Arguments, ReadResults, Result, one_result
from extractor.collect.conversation import excerpts
from extractor.collect.conversation.tool_purpose import Purpose, describe_arguments, purpose_of

_RESULTS_PER_TURN = 3
_RECALLS_PER_TURN = 20
_MOST_OPEN_CALLS = 64
_Calls = dict[str, tuple[str, Arguments]]  # by id: the tool's name and its arguments


class Seen(NamedTuple):
    """What the assistant saw before it spoke, still undecoded."""

    recalled: list[str]
    results: list[ReadResults]
    calls: _Calls

    def to_json(self) -> str | None:
        found = [("memory", excerpts.of_memory(text)) for text in self.recalled]
        for read in self.results:
            for call_id, text in _decoded(read):
                if text is not None and call_id in self.calls:
                    name, arguments = self.calls[call_id]
                    found.append(("tool", excerpts.of_tool(f"{name} {describe_arguments(arguments)}", text)))
        return msgspec.json.encode(found).decode() if found else None


class ToolUse:
    """The calls and results since the assistant last spoke."""

    def __init__(self) -> None:
        self._calls: _Calls = {}
        self._open_recalls: set[str] = set()
        self._recalled: deque[str] = deque(maxlen=_RECALLS_PER_TURN)
        self._results: deque[ReadResults] = deque(maxlen=_RESULTS_PER_TURN)

    @property
    def is_waiting(self) -> bool:
        return bool(self._recalled or self._results or self._open_recalls)

    def note_call(self, call_id: str, name: str, arguments: Arguments) -> Purpose:
        if len(self._calls) >= _MOST_OPEN_CALLS:
            oldest = next(iter(self._calls))
            del self._calls[oldest]
            self._open_recalls.discard(oldest)
        self._calls[call_id] = name, arguments
        purpose = purpose_of(name, arguments)
        if purpose == "memory":
            self._open_recalls.add(call_id)
        return purpose

    def note_results(self, read: ReadResults) -> None:
        if not self._open_recalls:
            self._results.append(read)
            return
        for call_id, text in _decoded(read):
            if call_id in self._open_recalls:
                self._open_recalls.remove(call_id)
                self._calls.pop(call_id, None)
                if text and text.strip():
                    self._recalled.append(excerpts.recalled_text(text))
            elif call_id in self._calls:
                self._results.append(one_result(call_id, text))

    def note_recalled(self, text: str) -> None:
        """Memories that came with a prompt or from a hook, and so without a call."""
        self._recalled.append(excerpts.recalled_text(text))

    def note_repeated(self, text: str) -> None:
        """What a reply says of memories that came earlier. If some have only just come, they say it already."""
        if not self._recalled:
            self._recalled.append(text)

    def take(self) -> Seen | None:
        if not self._recalled and not self._results:
            return None
        seen = Seen(list(self._recalled), list(self._results), self._calls.copy())
        self.drop_results()
        return seen

    def drop_results(self) -> None:
        self._recalled.clear()
        self._results.clear()

    def abandon_calls(self) -> None:
        """No more results will come for them. Those that have come still need their calls."""
        self._open_recalls.clear()
        if not self._results:
            self._calls.clear()


def _decoded(read: ReadResults) -> list[Result]:
    try:
        return read()
    except (ValueError, RecursionError):  # a result that does not decode confirms nothing
        return []
