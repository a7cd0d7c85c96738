"""Generates transcripts shaped like real ones: about 3% conversation, and the rest tools, thinking and bookkeeping."""

import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

LAST_DAY = date(2026, 4, 14)
_DRAFTS = 60  # files that are generated afresh; the rest vary these, which is much faster
_WORDS = (
    "the a we it to of and is for on with that this should now not because after before when service staging deploy "
    "queue cache index migration schema request timeout retry worker config port database build test branch release "
    "billing handler latency error fixed moved changed added runs uses returns fails works keeps needs checks reads"
)
_RARE_WORDS = "token key passes password card login @dana PostgreSQL 8443 v2.14.1 src/api/routes.py task-runner →"
Record = dict[str, Any]


class Corpus:
    def __init__(self, seed: int = 1) -> None:
        self._random = random.Random(seed)
        self._words = _WORDS.split() * 6 + _RARE_WORDS.split()
        self._prose = " ".join(self._sentence() for _ in range(5_000))
        self._code = "\n".join(
            f'    {self._word()}_{n} = load("{self._word()}", retries={n % 7})  # {self._word()}' for n in range(9_000)
        )
        self.conversation_bytes = 0

    def write(self, folder: Path, *, total_bytes: int, file_bytes: int, days: int, agents: int = 6) -> None:
        """Files of OpenClaw and Claude Code in turn, spread evenly over the days that end at LAST_DAY."""
        drafts: list[tuple[Path, date, int]] = []
        for number in range(max(total_bytes // file_bytes, 1)):
            owner, day = f"a{number // 2 % agents}", LAST_DAY - timedelta(days=number % days)
            place = f"claude/projects/-home-user-{owner}" if number % 2 else f"agents/{owner}/sessions"
            path, before = folder / place / f"{self._id()}.jsonl", self.conversation_bytes
            if number < _DRAFTS:
                self.write_session(path, day, file_bytes, claude=bool(number % 2))
                drafts.append((path, day, self.conversation_bytes - before))
            else:
                self._vary(*drafts[number % _DRAFTS], path, day)

    def _vary(self, draft: Path, drafted: date, conversation_bytes: int, path: Path, day: date) -> None:
        """The same words in another session, with ids of its own, so that no turn is a copy."""
        data = draft.read_bytes().replace(draft.stem.encode(), path.stem.encode())
        data = data.replace(str(drafted).encode(), str(day).encode())
        for key in (b'"message","id":"', b'"uuid":"'):
            data = data.replace(key, key + path.stem[:6].encode())
        path.write_bytes(data)
        self.conversation_bytes += conversation_bytes

    def write_session(self, path: Path, day: date, size: int, *, claude: bool = False) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        at, written = datetime.combine(day, time(8), UTC), 0
        header = {"type": "session", "version": 3, "id": path.stem, "timestamp": at.isoformat(), "cwd": "/home/user"}
        with path.open("w", encoding="utf-8") as file:
            if not claude:
                file.write(json.dumps(header) + "\n")
            while written < size:
                for role, body in self._exchange():
                    at += timedelta(milliseconds=400)
                    stamp = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
                    record = self._claude_code(role, body, stamp, path) if claude else self._openclaw(role, body, stamp)
                    written += file.write(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n")
                    if written >= size and role == "result":
                        break

    def _exchange(self) -> Iterator[tuple[str, Any]]:
        chance = self._random.random
        secret = f" export PAY_TOKEN={self._id()}" if chance() < 0.02 else ""
        yield "user", self._said(240) + secret
        for _ in range(self._random.randint(1, 9)):
            call = f"toolu_{self._id()[:23]}"
            if chance() < 0.25:
                yield "assistant", self._said(120)
            yield "call", (call, f"sed -n 1,200p src/{self._word()}.py", self._slice(self._prose, 400))
            yield "result", (call, self._slice(self._code, 3_000))
        yield "assistant", self._said(650)

    def _openclaw(self, role: str, body: Any, stamp: str) -> Record:
        if role == "call":
            call = {"type": "toolCall", "id": body[0], "name": "exec", "arguments": {"command": body[1]}}
            message = {"role": "assistant", "content": [{"type": "thinking", "thinking": body[2]}, call], **_USAGE}
        elif role == "result":
            message = {"role": "toolResult", "toolCallId": body[0], "toolName": "exec"}
            message |= {"content": [{"type": "text", "text": body[1]}], "details": {"aggregated": body[1]}}
        else:
            message = {"role": role, "content": [{"type": "text", "text": body}], **(_USAGE if role != "user" else {})}
        return {"type": "message", "id": self._id()[:8], "parentId": None, "timestamp": stamp, "message": message}

    def _claude_code(self, role: str, body: Any, stamp: str, path: Path) -> Record:
        message: Record = {"role": "user", "content": body}
        more = {}
        if role == "call":
            call = {"type": "tool_use", "id": body[0], "name": "Bash", "input": {"command": body[1]}}
            message = {"role": "assistant", "content": [{"type": "thinking", "thinking": body[2]}, call], **_USAGE}
        elif role == "result":
            message["content"] = [{"tool_use_id": body[0], "type": "tool_result", "content": body[1]}]
            more = {"toolUseResult": {"stdout": body[1], "stderr": "", "interrupted": False}}
        elif role == "assistant":
            message = {"role": role, "content": [{"type": "text", "text": body}], **_USAGE}
        head = {"parentUuid": self._id(), "isSidechain": False, "type": message["role"], "message": message}
        cwd = path.parent.name.replace("-", "/")
        return head | {"uuid": self._id(), "timestamp": stamp, **more, "cwd": cwd, "sessionId": path.stem}

    def _said(self, mean: int) -> str:
        text = self._slice(self._prose, mean)
        self.conversation_bytes += len(text)
        return text

    def _slice(self, text: str, mean: int) -> str:
        start = self._random.randrange(len(text) // 2)
        return text[start : start + 20 + int(self._random.expovariate(1 / mean))]

    def _sentence(self) -> str:
        words = " ".join(self._word() for _ in range(self._random.randint(5, 18)))
        return words.capitalize() + self._random.choice((".", ".", ".", "?", ".\n"))

    def _word(self) -> str:
        return self._random.choice(self._words)

    def _id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128)))


_USAGE = {
    "model": "model-1",
    "usage": {"input": 1200, "output": 40, "cacheRead": 52_000, "cacheWrite": 800, "cost": {"total": 0.021}},
    "stopReason": "stop",
}
