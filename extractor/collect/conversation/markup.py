"""Tells by its markup which words of a prompt are not the person's, or that a machine wrote it all.

What words mean is not read here.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from extractor import agents
from extractor.agents.shared.agent import OBSERVERS_PROMPT
from extractor.agents.shared.chat import is_memory_tag
from extractor.agents.shared.reader import Said
from extractor.core.records import Arrival

# Beside what becomes a turn: what a memory handed to the agent, and what is of no use to anybody.
_Kind = Arrival | Literal["recalled", "dropped"]
_MOST_PARTS = 6  # of one message, since a fact that cites its line cites them all

_PLAN = re.compile("|".join(agents.vocabulary().plans))
_AFTER_A_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_FEEDBACK = "\n\nUser feedback on this plan:"
_MAY_HAVE_MARKUP = re.compile(r"[<>\[]|--|# Memory|Begin forwarded")
_OPENING = re.compile(
    r"^(?:(?P<fence>```)"
    r"|(?P<reply>\[(?:Replying to|Quoting) [^\n]{0,300}\]$|\[Quoted message begins\]|\[Thread history\])"
    r'|(?P<short_reply>(?:[^\n:]{1,80}: )?\[Replying to: ")'
    r"|(?P<thread>\[Thread (?:history|starter) - for context\])"
    r"|(?P<blockquote>> )"
    r"|(?P<forward>(?:[^\n:]{1,80}: )?\[(?:Merged and )?Forwarded(?: from| [Mm]essage)[^\n]{0,300}\]"
    r"|-{2,20} ?(?:Forwarded|Original) [Mm]essage ?-{2,20}|Begin forwarded message:)"
    r"|(?P<picture>Description:$)"
    r"|(?P<brief># Memory\n"
    r"(?=Warning: |Waiting for review: |\s{0,3}## (?:How the user wants you to work|Facts)$|No facts yet)))"
    r"|<(?P<tag>[A-Za-z][\w-]{0,60})(?P<attributes> [^<>\n]{0,600})?>",
    re.MULTILINE,
)
_ENDS = {
    "fence": re.compile(r"```"),
    # The last such line, since the quoted words may hold one.
    "reply": re.compile(r"(?ms).*^\[(?:/Replying|/Quoting|Quoted message ends|/Thread history)\]|.*"),
    "short_reply": re.compile(r'"\]$', re.MULTILINE),
    "thread": re.compile(r"\n\n(?!\[)"),
    "blockquote": re.compile(r"\n(?!>)"),
    "picture": re.compile(r"\n(?=\[Audio|<file name=)"),
    "brief": re.compile(
        r"\n(?!\n|- |## (?:How the user|Facts)|Warning: |Waiting for review: |Not shown: |No facts yet)"
    ),
}
_KINDS: dict[str, _Kind] = {
    "fence": "typed",  # markup within it is only being shown
    "reply": "quoted",
    "short_reply": "quoted",
    "thread": "quoted",
    "blockquote": "quoted",
    "picture": "expanded",
    "brief": "recalled",
}
_PICTURE = re.compile(r"^\[(?:Image|Video)(?: \d+/\d+)?\]$", re.MULTILINE)
_MEDIA_FILE = re.compile(
    r'(?i)\.(?:og[ga]|opus|mp[34]|m4a|wav|aac|amr|flac|caf|webm|mov|jpe?g|png|gif|webp)"|mime="(?:audio|video|image)/'
)

OBSERVER = "another tool's session"
_MACHINE_PROMPTS = {
    "heartbeat": re.compile("|".join(agents.vocabulary().heartbeats)),
    "cron": re.compile("|".join(agents.vocabulary().scheduled)),
    OBSERVER: re.compile(OBSERVERS_PROMPT),
}
_TOOLS_FOLDER = re.compile(r"/\.([^/]{1,100})((?:/[^/]{1,100})?)")
_MEMORY_WORD = re.compile(r"(?i)(?<![a-z])(?:mem\d?|observers?|remember)(?![a-z])|memor[yi]")


def take_apart(said: Said) -> tuple[list[Said], list[str]]:
    """The parts in their order, and the memories that stood among them."""
    if said.arrival == "plan" or (said.arrival == "typed" and _PLAN.match(said.text)):
        plan, _, feedback = said.text.partition(_FEEDBACK)
        parts = [Said(plan.partition(_AFTER_A_PLAN)[0], said.role, "plan"), Said(feedback.strip(), said.role)]
        return [part for part in parts if part.text], []
    if not said.author and not _MAY_HAVE_MARKUP.search(said.text):  # as most have not
        return [said] if said.text.strip() else [], []
    parts, recalled = [], []
    for kind, text in _merged(_spans(said.text)):
        if kind == "recalled":
            recalled.append(text)
        elif kind == "typed":
            parts.append(said._replace(text=f"[Forwarded from {said.author}]\n{text}" if said.author else text))
        elif kind != "dropped":
            parts.append(Said(text, said.role, kind))
    return parts, recalled


def joined(parts: list[Said]) -> list[Said]:
    """Neighbours of one speaker and one arrival are one turn. Of too many parts, all such are."""
    if len(parts) > _MOST_PARTS:
        parts = sorted(parts, key=lambda part: (part.role, part.arrival))
    runs = groupby(parts, key=lambda part: (part.role, part.arrival))
    return [Said("\n".join(part.text for part in run), role, arrival) for (role, arrival), run in runs]


def memories_in(text: str) -> list[str]:
    """Our brief, and the blocks of any memory plugin."""
    return [span for kind, span in _spans(text) if kind == "recalled"]


def _spans(text: str) -> Iterator[tuple[_Kind, str]]:
    done = position = 0
    has_picture = "Description:" in text and _PICTURE.search(text) is not None
    unclosed = 0
    plain: _Kind = "typed"  # what unmarked words are
    while found := _OPENING.search(text, position):
        position = found.end()
        kind: _Kind
        if name := found["tag"]:
            kind = _kind_of_tag(name, found["attributes"] or "")
            stands_alone = found.start() == done or text[found.start() - 1] == "\n"
            if kind == "typed" or not (stands_alone or kind == "pasted") or unclosed > _MOST_PARTS:
                continue
            if (closing := text.find(f"</{name}", position)) < 0:
                unclosed += 1  # each costs a search to the end
                continue
            position = text.find(">", closing) + 1 or len(text)
        elif found["forward"]:  # nothing marks its end
            yield plain, text[done : found.start()]
            done, plain = found.start(), "forwarded"
            continue
        elif found["picture"] and not has_picture:
            continue
        else:
            kind, end = _KINDS[str(found.lastgroup)], _ENDS[str(found.lastgroup)].search(text, position)
            if not end and kind == "typed":
                continue
            position = end.end() if end else len(text)
        yield plain, text[done : found.start()]
        yield plain if kind == "typed" else kind, text[found.start() : position]
        done = position
    yield plain, text[done:]


def _kind_of_tag(name: str, attributes: str) -> _Kind:
    """A tag that no program is known to write is the person's own."""
    if name.replace("-", "_") in ("pasted_content", "pasted_text"):
        return "pasted"
    if name == "file" and " mime=" in attributes:  # OpenClaw's attachment, which for a recording is its bytes
        return "dropped" if _MEDIA_FILE.search(attributes) else "pasted"
    if (name == "file" and attributes.startswith(" name=")) or (name == "skill" and " location=" in attributes):
        return "dropped"  # pi's `@file` and `/skill:name`
    return "recalled" if is_memory_tag(name) else "typed"


def _merged(spans: Iterator[tuple[_Kind, str]]) -> list[tuple[_Kind, str]]:
    runs: list[tuple[_Kind, list[str]]] = []
    for kind, text in spans:
        if runs and (kind == runs[-1][0] or not text.strip()):
            runs[-1][1].append(text)
        elif text.strip():
            runs.append((kind, [text]))
    return [(kind, "".join(texts).strip()) for kind, texts in runs]


def kind_of_prompt(text: str) -> str:
    """Empty for a person's."""
    opening = text.lstrip()
    return next((kind for kind, pattern in _MACHINE_PROMPTS.items() if pattern.match(opening)), "")


def is_memory_tools_folder(cwd: str) -> bool:
    """A tool that has an agent take notes on other sessions runs it in a hidden folder of its own."""
    folders = _TOOLS_FOLDER.findall(cwd.replace("\\", "/"))
    return any(_MEMORY_WORD.search(hidden) or below.startswith("/observer-") for hidden, below in folders)
