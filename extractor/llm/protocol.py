"""What a back end is given and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from extractor.core.errors import ExtractorError

# "cut-off": out of output tokens. "too-long": the input overran the context. "unusable": any other early end.
Stop = Literal["complete", "cut-off", "too-long", "refused", "unusable"]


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


@dataclass(frozen=True, slots=True)
class Usage:
    input: int  # tokens, without the cached ones
    output: int
    cache_read: int = 0
    cache_write: int = 0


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
        """Make exactly one attempt. May be called from several threads."""

    def close(self) -> None: ...


class RequestFailed(ExtractorError):
    """This request got no answer, after the retries that made sense. Others may succeed."""


class RequestTooLarge(RequestFailed):
    """The server will not take this much at once."""


class ModelUnavailable(ExtractorError):
    """No request can succeed in this run: no credit, a bad key, a dead server, or bills that cannot be trusted."""
