"""What a back end is given and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from extractor.budget.prices import Usage as Usage
from extractor.core.errors import ExtractorError

# "cut-off": out of output tokens. "too-long": the input overran the context. "unusable": any other early end.
# "failed": a batch had an error in its place, or nothing.
Stop = Literal["complete", "cut-off", "too-long", "refused", "unusable", "failed"]


@dataclass(frozen=True, slots=True)
class Request:
    purpose: str  # who applies the answer: "extract", "dream", ...
    system: str
    text: str
    max_tokens: int
    schema: Mapping[str, Any] | None = None  # plain JSON Schema: closed objects, no bounds, no $ref
    examples: tuple[tuple[str, str], ...] = ()  # questions and answers that go before the text
    options: Mapping[str, Any] = field(default_factory=dict)  # for the embedded model only
    covers: tuple[str, ...] = ()  # the keys of the turns that it reads; stored with the answer
    note: Mapping[str, Any] = field(default_factory=dict)  # JSON that is stored with the answer, to apply it later
    is_one_of_many: bool = False  # enough others follow with these instructions that caching them pays

    def __post_init__(self) -> None:
        from extractor.collect.redact import redact  # its patterns are slow to compile

        # Every back end and every batch takes a Request, so no text can leave the machine without passing here.
        object.__setattr__(self, "text", redact(self.text))

    @property
    def messages(self) -> list[dict[str, str]]:
        """The examples and the text as chat turns."""
        texts = [*(text for example in self.examples for text in example), self.text]
        return [
            # A lone surrogate cannot be sent as UTF-8.
            {"role": "assistant" if number % 2 else "user", "content": text.encode(errors="replace").decode()}
            for number, text in enumerate(texts)
        ]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    stop: Stop
    usage: Usage | None  # None if the server did not say


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply that is paid for and stored."""

    id: int
    model: str
    text: str
    stop: Stop
    covers: tuple[str, ...]
    note: Mapping[str, Any]


class Backend(Protocol):
    def send(self, request: Request) -> Reply:
        """Make exactly one attempt. May be called from several threads.

        Raises `failures.CallFailed` to say whether the attempt may have been billed and is worth another.
        After any other error it counts as billed.
        """

    def close(self) -> None: ...


class RequestFailed(ExtractorError):
    """This request got no answer, after the retries that made sense. Others may succeed."""


class RequestTooLarge(RequestFailed):
    """The server will not take this much at once."""


class ModelUnavailable(ExtractorError):
    """No request can succeed in this run: no credit, a bad key, a dead server, or bills that cannot be trusted."""
