"""pi. OpenClaw is built on it and writes the same records, so only a file's path tells the two apart."""

import os
import re
from collections.abc import Iterator
from typing import Any

from extractor.agents.openclaw import OpenClawReader
from extractor.agents.shared.agent import Agent, Installation, Vocabulary
from extractor.agents.shared.hooks import Plugin, javascript
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

_ITS_PATHS = r"[/\\]\.pi[/\\]|[/\\]--[^/\\]*--[/\\][^/\\]*$|\dT[\d-]{12}Z_[^/\\]*$"


class PiReader(OpenClawReader):
    is_gateway = False

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        return OpenClawReader.recognises(record, path) and re.search(_ITS_PATHS, path) is not None


def _find() -> Iterator[Installation]:
    folder = user_path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").absolute()
    if folder.is_dir():  # other programs are called `pi` too, so PATH does not tell
        usual, other = folder / "AGENTS.md", folder / "CLAUDE.md"
        instructions = other if other.exists() and not usual.exists() else usual  # it reads only the first of the two
        plugin = Plugin(folder / "extensions" / APP_NAME, {"index.js": javascript("pi.js")})
        reload = "A pi that is running gets the extension with `/reload`."
        yield Installation("pi", "pi", folder / "sessions", folder, instructions, hooks=plugin, after_new_hooks=reload)


AGENT = Agent(
    "pi",
    "pi",
    PiReader,
    _find,
    vocabulary=Vocabulary(shell_tools=("bash",), file_tools=("read", "grep"), skill_calls=("/skill:", '<skill name="')),
    mistaken_for=("openclaw",),
    order=4,
)
