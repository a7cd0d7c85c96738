"""Freezes a workspace in the current format, with what the commands say about it. Run it once for each new format:

python -m tests.release.freeze
"""

import json
import os
import tarfile
import tempfile
from contextlib import chdir
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from extractor.core import clock, database
from tests.release import busy_workspace
from tests.support.scripted_server import KEY, ScriptedServer

HERE = Path(__file__).parent
_AS_IN_TESTS = {"EXTRACTOR_SMALL_MODELS": "false", "EXTRACTOR_JUDGE": "local"}


def answers_of(workspace):
    """What every later version must still say. It may say more."""
    facts = workspace.json("export")["facts"]
    return {
        "facts": facts,
        "evidence": {fact["id"]: workspace.json("why", fact["id"])["evidence"] for fact in facts},
        "pending": [item["id"] for item in workspace.pending],
        "pending_days": workspace.json("status")["pending_days"],
        "spent_usd": workspace.json("budget")["spent_usd"],
    }


def freeze(folder):
    model = busy_workspace.Model()
    with ScriptedServer(model) as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=KEY)
        workspace = busy_workspace.make(folder / "workspace", model)
    name = f"format-{database.VERSION}"
    with tarfile.open(HERE / f"{name}.tar.gz", "x:gz") as archive:  # "x": a frozen one is never written again
        archive.add(
            workspace.root, ".", filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False)
        )
    (HERE / f"{name}.json").write_text(json.dumps(answers_of(workspace), indent=1) + "\n")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),  # or the store notes this checkout as a project
        patch.dict(os.environ, {"HOME": scratch, **_AS_IN_TESTS}, clear=True),
        patch.object(clock, "now", lambda: datetime.fromisoformat(busy_workspace.NOW)),
    ):
        freeze(Path(scratch))
