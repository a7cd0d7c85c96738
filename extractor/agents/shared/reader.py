"""What a reader is, what it can tell a conversation, and the content blocks and forms that formats share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import msgspec

from extractor.core.records import REDACTED, Arrival, Role

NOTHING = msgspec.Raw(b"null")
_NO_WORDS = frozenset((
    "thinking", "redacted_thinking", "reasoning", "image", "input_image", "image_url", "local_image", "audio",
    "input_audio", "video", "file", "document", "tool_result", "toolcall", "toolCall", "tool_use", "skill", "mention",
))  # fmt: skip
_WORDS = frozenset(("text", "input_text", "output_text", ""))

Arguments = bytes | msgspec.Raw  # JSON

Result = tuple[str, str | None]  # the call's id, and its text unless it failed
ReadResults = Callable[[], list[Result]]  # decodes a record, when that turns out to be needed


class Block(msgspec.Struct, gc=False):
    """Fields that are not named here, and the raw ones, are passed over without being decoded."""

    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: msgspec.Raw = NOTHING
    input: msgspec.Raw = NOTHING
    tool_use_id: str | None = None
    content: msgspec.Raw = NOTHING
    is_error: bool | None = None


Content = str | list[Block | str] | Block | None


class Said(NamedTuple):
    """Words in a person's message that have one speaker, and came in one way."""

    text: str
    role: Role = "user"
    arrival: Arrival = "typed"
    author: str = ""  # of forwarded words, if only their envelope names one


class Link(NamedTuple):
    """A record's place in a transcript that is a tree."""

    id: str
    parent: str


class Session(msgspec.Struct):
    """What is known of a session so far. A later reading may go on from any prompt, and then has only this."""

    session: str
    program: str = "openclaw"
    agent: str = "main"  # in a gateway
    cwd: str = ""
    started_at: int = 0  # microseconds since 1970
    first_key: str = ""  # empty until there is a turn
    exchange: list[str] = []  # the keys of the last person's turn and the replies to it
    owes_answer: bool = False  # the person has had no final answer yet

    # These are the reader's to set.
    forked_at: int = 0  # a fork replays the turns from before it
    is_in_channel: bool = False  # where other people may write too
    is_direct: bool = False  # a chat with one person
    is_unattended: bool = False  # a subagent's or a job's, where a prompt is a person's only if it names a sender
    is_stamped_anew: bool = False  # a record that is written again gets a new time, so only its id is its key
    replies_are_events: bool = False  # each reply is written twice, and the event is the one that counts


class Conversation(Protocol):
    """A reader says what each record is. Which of them are turns is decided in `collect`, alike for every agent."""

    path: str  # of the file, for a format that keeps something beside it
    line: int  # of the record being read
    abandoned: bool
    holds_bookmark: bool  # set while the reader needs an earlier record to understand a later one
    owners: frozenset[str]  # the owner's ids in chat channels

    @property
    def state(self) -> Session: ...

    def set_session(self, written: object) -> None: ...

    def set_cwd(self, written: object) -> None:
        """The first is the session's own. A later one says where it works now."""

    def set_remote(self, url: str) -> None: ...

    def set_time(self, written: object) -> None:
        """Give each record's timestamp, in any spelling, before saying what the record is."""

    def read_time(self, written: object) -> int | None: ...

    def person_said(self, entry_id: object, *message: Said) -> None:
        """One record's words, which begin an exchange. Their markup may take them further apart."""

    def person_answered(self, entry_id: object, *parts: Said) -> None:
        """A form's questions and answers, or an approved plan. The exchange goes on, off the record if it was."""

    def machine_prompted(self, kind: str) -> None:
        """A prompt that no person wrote. What the assistant says to it goes too, unless it owes a person an answer."""

    def our_skill_started(self) -> None: ...

    def context_given(self, text: str) -> None:
        """What a hook or a plugin added. Only the memories in it matter: saying them again is no new evidence."""

    def assistant_said(self, entry_id: object, text: str, *, final: bool) -> None: ...

    def assistant_stayed_silent(self, *, to_heartbeat: bool) -> None: ...

    def delegated_work_returned(self) -> None:
        """Work that the assistant handed off has come back; what it says next is for the person."""

    def tool_called(self, call_id: str, name: str, arguments: Arguments) -> None: ...

    def tool_may_have_spoken(self, timestamp: object, call_id: str, name: str, arguments: Arguments) -> None:
        """A call that sends a message is the assistant's reply too."""

    def tool_returned(self, read: ReadResults) -> None: ...

    def record_follows(self, id: str, parent: str) -> None:
        """The place of any record in a transcript that is a tree."""

    def prompt_follows(self, link: Link | None, *, spare_last: bool = False) -> None:
        """After a person's prompt. If its parent lies in an earlier exchange, what came in between was taken back."""

    def prompt_marked(self, mark: str) -> None:
        """After a prompt, in a transcript that is a list: what a rewind to just before it would be called."""

    def rewound_to(self, mark: str) -> None:
        """That prompt's exchange and the later ones were taken back. An unknown mark changes nothing."""

    def rolled_back(self, exchanges: int) -> None: ...

    def withdraw(self, keys: list[str]) -> None:
        """A later record holds these turns' words again."""

    def skip(self, reason: str) -> None:
        """A record that is understood, and no turn. Users see the reason, with a count."""

    def skip_unknown(self) -> None:
        """A record that may hold words, and is not understood. Its day stays open for a later version."""

    def abandon(self, reason: str) -> None:
        """Nothing in this session is a person's."""


class Reader(ABC):
    """Tells a conversation what each record is. It may raise ValueError, but only before it has told anything."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation

    @staticmethod
    @abstractmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        """Whether this record, one of a file's first, could only be in this format."""

    @abstractmethod
    def read(self, line: bytes) -> None:
        """Called for every line, so it decodes as little as it can."""

    def tool_called(self, timestamp: object, call_id: str, name: str, arguments: Arguments) -> None:
        """For a call that may send a message."""
        self.conversation.tool_may_have_spoken(timestamp, call_id, name, arguments)
        self.conversation.tool_called(call_id, name, arguments)

    def texts(self, content: Content, *, from_person: bool = False) -> list[str]:
        """The words in a message. A person's message in blocks that are all unknown is counted, not lost quietly."""
        if isinstance(content, str):
            return [content]
        if not isinstance(content, list):
            content = [content or Block()]  # which has no words, and is of no known kind
        texts, unknown = [], False
        for block in content:
            if isinstance(block, str):
                texts.append(block)
            elif block.type in _NO_WORDS:  # as most are, so they are spared what follows
                continue
            elif (kind := block.type.strip().lower()) in _WORDS and block.text is not None:
                texts.append(block.text)
            elif kind not in _NO_WORDS:
                unknown = True
        if from_person and unknown and not texts:
            self.conversation.skip_unknown()
        return texts


def blocks_of(content: Content, *kinds: str) -> list[Block]:
    if not isinstance(content, list):
        return []
    return [block for block in content if not isinstance(block, str) and block.type in kinds]


def result_text(content: object) -> str:
    """The text of a tool's result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(result_text, content)))
    if isinstance(content, dict):
        return result_text(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""


class _Option(msgspec.Struct):
    label: str = ""
    description: str | None = None


class Question(msgspec.Struct, rename="camel"):
    id: str = ""
    question: str = ""
    options: list[_Option] | None = None
    is_secret: bool | None = None

    def answered(self, answer: str, chosen: list[str]) -> list[Said]:
        """The question, with what the chosen options mean, and the answer. The other options are left out."""
        options = [each for each in self.options or () if each.label in chosen and each.description]
        asked = "\n".join([self.question, *(f"{each.label}: {each.description}" for each in options)])
        return (
            [Said(asked, "assistant"), Said(REDACTED if self.is_secret else answer, arrival="form")] if answer else []
        )


def without_spans(text: str, opening: str, closing: str) -> str:
    """Without each pair of these marks and what stands between them."""
    kept, position = [], 0
    while (start := text.find(opening, position)) >= 0:
        end = text.find(closing, start)
        if end < 0:
            break
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join(kept) + text[position:]


def one_result(call_id: str, text: str | None) -> ReadResults:
    """For a result that is decoded already."""
    return lambda: [(call_id, text)]
