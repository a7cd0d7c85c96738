"""The description of an agent. `collect` and `setup` act on it, and know no agent by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from extractor.agents.shared.hooks import Dialect, HookSettings, Plugin

if TYPE_CHECKING:
    from extractor.agents.shared.reader import Reader
    from extractor.agents.shared.store import Store


def usual_server(command: list[str]) -> dict[str, Any]:
    return {"command": command[0], "args": command[1:]}


# How another memory tool begins a prompt, when it has an agent take notes on other sessions.
OBSERVERS_PROMPT = r"<observed_from_primary_session>|You are a Claude-Mem,|Hello memory agent, you are"


class McpSettings(NamedTuple):
    """The file that lists an agent's MCP servers."""

    path: Path
    syntax: Literal["json", "json5", "toml", "yaml"]
    section: tuple[str, ...]  # the keys that lead to the list; in TOML, one
    entry: Callable[[list[str]], dict[str, Any]] = usual_server  # for a command line; in TOML, always the usual


class Installation(NamedTuple):
    """An agent as it is on this machine."""

    program: str
    name: str  # as `init` shows it
    sessions: Path
    folder: Path  # gets the skill, in `skills/`. For a gateway's agent it is the workspace
    instructions: Path | None  # gets the pointer to the memory
    mcp: McpSettings | None = None
    hooks: HookSettings | Plugin | None = None
    archive: Path | None = None  # where it moves the transcripts that the user archives
    search_tool: str = ""  # its own tool that searches a memory in `folder`
    after_new_hooks: str = ""  # what the user must do once `init` has added or changed the hooks
    why_hooks_are_off: Callable[[], str] = str  # what in its own settings stops them now, with the fix; else ""

    @property
    def transcript_folders(self) -> list[Path]:
        return [self.sessions, self.archive] if self.archive else [self.sessions]


class Vocabulary(NamedTuple):
    """An agent's tool names and set phrases. They count in every transcript, as one agent often drives another."""

    shell_tools: tuple[str, ...] = ()  # in lower case
    file_tools: tuple[str, ...] = ()  # those that read
    speaking_tools: tuple[str, ...] = ()  # patterns; such a call is a reply to a person
    # Patterns for how a prompt begins:
    plans: tuple[str, ...] = ()  # that hands the agent its own plan
    skill_calls: tuple[str, ...] = ()  # that starts a skill, up to the skill's name
    heartbeats: tuple[str, ...] = ()
    scheduled: tuple[str, ...] = ()


class Gateway(ABC):
    """A program that runs several named agents, each with its own scope and perhaps its own workspace."""

    @abstractmethod
    def default_sessions(self) -> Path:
        """What is read while the setting `sessions` is empty."""

    @abstractmethod
    def agent_in(self, folder: str) -> tuple[str, str] | None:
        """For a folder of its transcripts: the gateway's own folder, and the agent's name."""

    @abstractmethod
    def owners(self, home: Path) -> list[str]:
        """The senders that the settings in the gateway's folder call owners."""

    @abstractmethod
    def kept_apart(self, workspace: Path) -> set[str]:
        """The agents that this workspace does not serve."""


class Agent(NamedTuple):
    program: str  # its file's name, with - for _. It is stored, and users type it
    title: str
    reader: "type[Reader]"
    find: Callable[[], Iterable[Installation]] | None = None  # None for a format that is no program's
    store: "type[Store] | None" = None  # for its files that are not JSON Lines
    gateway: Gateway | None = None
    vocabulary: Vocabulary = Vocabulary()
    # The owner's words in a hook's event, given the setting `owners`; None if anybody or anything else is behind it.
    owners_words: Callable[[Mapping[str, object], frozenset[str]], str | None] | None = None
    variables: tuple[str, ...] = ()  # those that say where its files are, which jobs and hooks need too
    # Why a folder is not searched: "" leaves it out uncounted, and None searches it.
    why_skip_folder: Callable[[Path], str | None] | None = None
    subagent_files: str = ""  # a pattern for their names
    dialect: Dialect | None = None
    other_files: str = ""  # a pattern for the names of its JSON Lines that are no transcripts
    undoes_by_rewriting: bool = False  # a turn that has gone from a session was taken back, and not just tidied away
    mistaken_for: tuple[str, ...] = ()  # the programs that take its records for their own too
    has_session_ids: bool = True  # without them, two sessions may have one name
    order: int = 50  # in lists, and among agents that recognise the same record
