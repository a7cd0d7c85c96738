"""The hooks that give an agent facts: at each prompt, and as a session starts.

A person waits for each prompt, so its path imports little, loads no model and never writes to the store.
"""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from extractor import agents
from extractor.agents.shared.agent import OBSERVERS_PROMPT
from extractor.agents.shared.chat import is_listed
from extractor.agents.shared.names import safe_name
from extractor.collect.scopes import gateway_scope
from extractor.core import clock
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import offers
from extractor.memory.offers import SessionLog
from extractor.memory.selection import Visible
from extractor.memory.snapshot import Snapshot, open_snapshot
from extractor.recall import relevance
from extractor.recall.handout import Handout, wrapped
from extractor.recall.scopes import visible_from, visible_to_agent
from extractor.serve import unseen_warnings

_UNNAMED_AGENTS = ("claude-code", "codex")  # their events look alike, and need not say whose they are


class _Listener(NamedTuple):
    """A session in which the owner speaks."""

    words: str  # the owner's, without any envelope
    folder: Path
    scope: str | None  # of a gateway's agent, whose folder says nothing
    log: SessionLog

    def visible(self, workspace: Workspace, db: sqlite3.Connection) -> Visible:
        return visible_to_agent(workspace, db, self.scope) if self.scope else visible_from(workspace, db, self.folder)


def at_prompt(workspace: Workspace, event: Mapping[str, Any]) -> str:
    listener = _listener(workspace, event)
    if not listener or not listener.words:
        return ""
    with open_snapshot(workspace) as snapshot:
        if not snapshot:
            return ""
        handout = _corrections(workspace, snapshot, listener)
        bearing = relevance.bearing_on(snapshot.db, listener.words, handout.visible, handout.today)
        handout.add(bearing)
    # One that the session has is not sent again. It is logged, since this reply may be the one to use it.
    offered = [*handout.given, *filter(handout.is_held, bearing)]
    if offered or handout.withdrawn:
        listener.log.add("prompt", offered, handout.withdrawn)
    return handout.text


def at_start(workspace: Workspace, event: Mapping[str, Any]) -> str:
    """The brief. A session that is resumed still has its own, and gets only what has changed."""
    from extractor.recall.answers import open_memory
    from extractor.recall.brief import DEFAULT_LIMIT, compose

    listener, is_resumed = _listener(workspace, event), event.get("source") == "resume"
    if not listener or (is_resumed and not listener.log.exists()):  # then nothing tells what it has
        return ""
    offers.prune(workspace)
    # Only their number: they may quote facts of other projects.
    unseen = len(unseen_warnings.waiting(workspace))
    reminder = f"\n\nTell the user that `extractor status` has {count(unseen, 'warning')} for them." if unseen else ""
    with open_memory(workspace) as memory:
        visible = listener.visible(workspace, memory.db)
        brief = compose(workspace, memory.db, visible, DEFAULT_LIMIT - len(wrapped(reminder)))
        if is_resumed:
            handout = _corrections(workspace, Snapshot(memory.db), listener)
            handout.add(brief.facts)
            listener.log.add("brief", handout.given, handout.withdrawn)
            return handout.text
    listener.log.add("start")
    listener.log.add("brief", brief.facts)
    return wrapped(brief.text + reminder)


def at_compaction(workspace: Workspace, event: Mapping[str, Any]) -> None:
    """A summary may drop any fact, so each can be given again."""
    if (log := _log(workspace, event)).exists():
        log.add("start")


def _corrections(workspace: Workspace, snapshot: Snapshot, listener: _Listener) -> Handout:
    today = clock.today(workspace.settings.timezone)
    handout = Handout(snapshot, listener.visible(workspace, snapshot.db), today, listener.log.held())
    handout.add_corrections()
    return handout


def _listener(workspace: Workspace, event: Mapping[str, Any]) -> _Listener | None:
    """None in a group, for anyone but the owner, for a schedule or a subagent, and for another workspace's agent."""
    programs = (str(event["agent"]),) if event.get("agent") else _UNNAMED_AGENTS
    agent = agents.named(programs[0])
    if event.get("is_group") or event.get("trigger") not in (None, "", "user"):
        return None
    owners = frozenset(owner.strip().lower() for owner in workspace.settings.owners) - {"*", ""}
    words = (agent.owners_words if agent and agent.owners_words else _plain_words)(event, owners)
    if words is None or _is_a_machines(words, programs):
        return None
    scope = None
    if agent and agent.gateway:
        key = str(event.get("session_key") or "")
        name = safe_name(str(event.get("agent_id") or (key.split(":")[1] if key.startswith("agent:") else "main")))
        if name in agent.gateway.kept_apart(workspace.root):
            return None
        scope = gateway_scope(name)
    return _Listener(words, Path(str(event.get("cwd") or Path.cwd())), scope, _log(workspace, event))


def _is_a_machines(prompt: str, programs: Iterable[str]) -> bool:
    """By these agents' set phrases alone, as importing every agent would slow each prompt."""
    vocabularies = [agent.vocabulary for agent in map(agents.named, programs) if agent]
    openings = [
        OBSERVERS_PROMPT,
        *(opening for each in vocabularies for opening in (*each.heartbeats, *each.scheduled)),
    ]
    return any(re.match(opening, prompt.lstrip()) for opening in openings)


def _plain_words(event: Mapping[str, Any], owners: frozenset[str]) -> str | None:
    sender = str(event.get("sender_id") or "")
    if sender and owners and not is_listed(owners, [sender], str(event.get("channel") or "")):
        return None
    return str(event.get("prompt") or "")


def _log(workspace: Workspace, event: Mapping[str, Any]) -> SessionLog:
    session = str(event.get("session_id") or "")
    return SessionLog(workspace, session and safe_name(session))
