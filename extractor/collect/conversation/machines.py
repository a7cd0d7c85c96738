"""Prompts and whole sessions that a schedule or another tool wrote, in whichever agent they turn up."""

import re

OBSERVER = "another tool's session"
_PROMPTS = {
    "heartbeat": r"<heartbeat>\s{0,20}<automation_id>",
    "cron": r"<scheduled[-_]task[ >]|Automation: [^\n]{0,200}\nAutomation ID: ",
    OBSERVER: r"<observed_from_primary_session>|You are a Claude-Mem,|Hello memory agent, you are",
}
_PROMPT = re.compile("|".join(f"({pattern})" for pattern in _PROMPTS.values()))
_TOOLS_FOLDER = re.compile(r"/\.([^/]{1,100})((?:/[^/]{1,100})?)")
_MEMORY_WORD = re.compile(r"(?i)(?<![a-z])(?:mem\d?|observers?|remember)(?![a-z])|memor[yi]")


def kind_of_prompt(text: str) -> str:
    """Empty for a person's."""
    found = _PROMPT.match(text.lstrip())
    return list(_PROMPTS)[(found.lastindex or 1) - 1] if found else ""


def is_memory_tools_folder(cwd: str) -> bool:
    """A tool that has an agent take notes on other sessions runs it in a hidden folder of its own."""
    folders = _TOOLS_FOLDER.findall(cwd.replace("\\", "/"))
    return any(_MEMORY_WORD.search(hidden) or below.startswith("/observer-") for hidden, below in folders)
