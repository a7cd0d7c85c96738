"""Prompts and whole sessions that a schedule or another tool wrote, in whichever agent they turn up."""

import re

from extractor.collect.conversation.vocabulary import VOCABULARY

OBSERVER = "another tool's session"
_PROMPTS = {
    "heartbeat": "|".join(VOCABULARY.heartbeats),
    "cron": "|".join(VOCABULARY.scheduled),
    OBSERVER: r"<observed_from_primary_session>|You are a Claude-Mem,|Hello memory agent, you are",
}
_PROMPT = re.compile("|".join(f"(?P<kind{number}>{pattern})" for number, pattern in enumerate(_PROMPTS.values())))
_TOOLS_FOLDER = re.compile(r"/\.([^/]{1,100})((?:/[^/]{1,100})?)")
_MEMORY_WORD = re.compile(r"(?i)(?<![a-z])(?:mem\d?|observers?|remember)(?![a-z])|memor[yi]")


def kind_of_prompt(text: str) -> str:
    """Empty for a person's."""
    found = _PROMPT.match(text.lstrip())
    return list(_PROMPTS)[int(str(found.lastgroup).removeprefix("kind"))] if found else ""


def is_memory_tools_folder(cwd: str) -> bool:
    """A tool that has an agent take notes on other sessions runs it in a hidden folder of its own."""
    folders = _TOOLS_FOLDER.findall(cwd.replace("\\", "/"))
    return any(_MEMORY_WORD.search(hidden) or below.startswith("/observer-") for hidden, below in folders)
