"""Runs in the peers' environment: one `Memory.add` for each input, as in mem0's README."""

import json
import sys
from pathlib import Path

from mem0 import Memory

USER = "someone"
ALL_MEMORIES = 1_000_000


def main(job_file: Path, kept_file: Path) -> None:
    # The one setting: by default the store is in /tmp, where every run would share it.
    memory = Memory.from_config({"vector_store": {"provider": "qdrant", "config": {"path": "qdrant"}}})
    for messages in json.loads(job_file.read_text())["inputs"]:
        memory.add(messages, user_id=USER)
    stored = memory.get_all(filters={"user_id": USER}, top_k=ALL_MEMORIES)["results"]
    kept_file.write_text(json.dumps([each["memory"] for each in stored]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
