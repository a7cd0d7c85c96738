"""Writes small transcripts in each format, from "role: text" lines.

The roles are `user`, `assistant`, `guest`, `tool` (a shell command's result; `tool: COMMAND => RESULT` names the
command), `failed` (the same, failing) and `memory` (a read of learned.md). A dict is written as it is. Line N is
stamped N minutes after `start`, and its id depends on the session and N, so writing again with more lines makes the
session grow. In OpenClaw's and Codex's formats the header is physical line 1; a tool takes two lines.
"""

import json
import sqlite3
import uuid
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import zstandard

START = "2026-04-14T09:00:00Z"
_TOOLS = ("tool", "failed", "memory")


def write_jsonl(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def _entries(session, lines, start):
    """Each line's id, time, role and text; a dict has no role."""
    for number, line in enumerate(lines, 1):
        at = (datetime.fromisoformat(start) + timedelta(minutes=number)).isoformat().replace("+00:00", "Z")
        role, text = (None, line) if isinstance(line, dict) else line.split(": ", 1)
        yield str(uuid.uuid5(uuid.NAMESPACE_URL, f"{session}/{number}")), at, role, text


def _command_and_result(role, text):
    if role == "memory":
        return "cat memory/learned.md", text
    return text.split(" => ", 1) if " => " in text else ("make", text)


def openclaw_records(session, lines, start=START, cwd="/home/user/.openclaw/workspace"):
    records = [{"type": "session", "version": 3, "id": session, "timestamp": start, "cwd": cwd}]
    for entry, at, role, text in _entries(session, lines, start):
        if role is None:
            records.append({"id": entry, "timestamp": at, **text})
            continue
        if role in _TOOLS:
            command, text = _command_and_result(role, text)
            call = {"type": "toolCall", "id": entry, "name": "exec", "arguments": {"command": command}}
            message = {"role": "assistant", "content": [call]}
            records.append({"type": "message", "id": f"{entry}-call", "timestamp": at, "message": message})
        message = {"role": role, "content": [{"type": "text", "text": text}]}
        if role in _TOOLS:
            message |= {"role": "toolResult", "toolCallId": entry, "toolName": "exec", "isError": role == "failed"}
        elif role == "guest":
            message |= {"role": "user", "__openclaw": {"senderIsOwner": False, "senderId": "2002"}}
        records.append({"type": "message", "id": entry, "timestamp": at, "message": message})
    return records


def write_openclaw(path, session, lines, start=START, **options):
    return write_jsonl(path, openclaw_records(session, lines, start, **options))


def write_pi(folder, session, lines, start=START, cwd="/home/user/proj"):
    return write_openclaw(Path(folder) / f"2026-04-14T09-00-00-000Z_{session}.jsonl", session, lines, start, cwd=cwd)


def write_openclaw_store(path, session, lines, start=START, key="agent:main:main", chat_type="group"):
    """Adds a session to the store, or replaces its rows. Every second row is compressed."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE IF NOT EXISTS transcript_events
                (session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq));
            CREATE TABLE IF NOT EXISTS session_windows (session_id PRIMARY KEY, session_key, chat_type);
            CREATE TABLE IF NOT EXISTS transcript_rewrite_watermarks (session_id PRIMARY KEY, generation);
            CREATE TABLE IF NOT EXISTS memory_session_tombstones (session_id PRIMARY KEY);
            CREATE TABLE IF NOT EXISTS session_transcript_cold_archives (session_id, archive_name, archive_blob);"""
        )
        db.execute("INSERT OR REPLACE INTO session_windows VALUES (?, ?, ?)", (session, key, chat_type))
        db.execute("DELETE FROM transcript_events WHERE session_id = ?", (session,))
        for seq, record in enumerate(openclaw_records(session, lines, start)):
            text = json.dumps(record, separators=(",", ":"))
            event = (None, zstandard.compress(text.encode())) if seq % 2 else (text, None)
            db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, 0)", (session, seq, *event))
    return Path(path)


def claude_code_records(session, lines, start=START, cwd="/home/user/proj"):
    records = []
    for entry, at, role, text in _entries(session, lines, start):
        about = {"uuid": entry, "timestamp": at, "cwd": str(cwd), "sessionId": session}
        if role is None:
            records.append(about | text)
            continue
        content = [{"type": "text", "text": text}] if role == "assistant" else text
        if role in _TOOLS:
            command, text = _command_and_result(role, text)
            call = {"type": "tool_use", "id": entry, "name": "Bash", "input": {"command": command}}
            records.append(_claude_code_record("assistant", [call], about | {"uuid": f"{entry}-call"}))
            content = [{"tool_use_id": entry, "type": "tool_result", "content": text, "is_error": role == "failed"}]
        records.append(_claude_code_record("assistant" if role == "assistant" else "user", content, about))
    return records


def _claude_code_record(role, content, about):
    return {"isSidechain": False, "type": role, "message": {"role": role, "content": content}, **about}


def write_claude_code(path, session, lines, start=START, **options):
    return write_jsonl(path, claude_code_records(session, lines, start, **options))


def write_codex(path, session, lines, start=START, cwd="/home/user/proj", **meta):
    """In the older shape, where a message is an item and then a `user_message` or `agent_message` event."""
    records = [{"timestamp": start, "type": "session_meta", "payload": {"id": session, "cwd": str(cwd), **meta}}]
    for entry, at, role, text in _entries(session, lines, start):
        if role is None:
            records.append({"timestamp": at, **text})
            continue
        if role in _TOOLS:
            command, text = _command_and_result(role, text)
            output = f"Exit code: {int(role == 'failed')}\nWall time: 0 seconds\nOutput:\n{text}"
            call = {"type": "function_call", "name": "shell", "arguments": json.dumps({"cmd": command})}
            pair = [("response_item", call | {"call_id": entry})]
            pair += [("response_item", {"type": "function_call_output", "call_id": entry, "output": output})]
        else:
            pair = [
                ("response_item", {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
            ]
            pair += [("event_msg", {"type": "user_message" if role == "user" else "agent_message", "message": text})]
        records += [{"timestamp": at, "type": kind, "payload": payload} for kind, payload in pair]
    return write_jsonl(path, records)


def write_plain(path, lines, start=START):
    """The session is the file's name."""
    entries = _entries(path, lines, start)
    return write_jsonl(
        path, ({"role": role, "content": text, "timestamp": at} if role else text for _, at, role, text in entries)
    )
