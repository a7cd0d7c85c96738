"""How to ask Claude Code and Codex one question with everything else turned off, and how to read their output."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from extractor.budget.rates import Usage
from extractor.llm.protocol import Reply


class Complaint(NamedTuple):
    """What the program said in place of an answer."""

    words: str
    status: int | None = None
    used_tokens: bool = False


class Program(Protocol):
    login: str  # the command that signs in
    status: tuple[str, ...]  # the arguments that ask how it is signed in

    def arguments(self, model: str, instructions: Path) -> list[str]: ...

    def variables(self, max_tokens: int) -> dict[str, str]: ...

    def read(self, output: str) -> Reply | Complaint | None:
        """None if the output holds no outcome."""

    def pays_by_the_token(self, status: str) -> bool: ...


class ClaudeCode:
    login = "claude auth login"
    status: tuple[str, ...] = ("--setting-sources", "", "auth", "status")

    def arguments(self, model: str, instructions: Path) -> list[str]:
        # Not --bare, which ignores a subscription. The user's settings may hold a key, so they are left out too.
        return [
            *("-p", "--model", model, "--output-format", "json", "--system-prompt-file", str(instructions)),
            *("--tools", "", "--safe-mode", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"),
            *("--no-session-persistence", "--max-turns", "1", "--effort", "low"),
        ]

    def variables(self, max_tokens: int) -> dict[str, str]:
        return {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(max_tokens),
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in a transcript would send that file
            # Each of these would be a request without a reservation.
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_COMPACT": "1",
            "DISABLE_PROMPT_CACHING": "1",  # no prompt is sent twice, and writing the cache costs more
        }

    def read(self, output: str) -> Reply | Complaint | None:
        result = next((each for each in _objects(output) if each.get("type") == "result"), None)
        if result is None:
            return None
        text, usage = str(result.get("result") or ""), None
        if counts := _token_counts(result, ("input", "output", "cache_read_input", "cache_creation_input")):
            plain, answer, read, written = counts
            usage = Usage(plain, answer, read, written, regional=result["usage"].get("inference_geo") == "us")
        if result.get("stop_reason") == "refusal":
            return Reply("", "refused", usage)
        failed = result.get("is_error") or result.get("subtype", "success") != "success"
        # After a cut-off it asks the model to go on, and prints only the last part.
        went_on = not failed and result.get("num_turns") not in (None, 0, 1)
        if went_on or result.get("api_error") == "max_output_tokens":
            return Reply("", "cut-off", usage)
        if failed:
            used_tokens = bool(usage and usage.output)
            return Complaint(text or str(result.get("subtype")), result.get("api_error_status"), used_tokens)
        return Reply(text, "complete", usage)

    def pays_by_the_token(self, status: str) -> bool:
        found = next(_objects(status), {})
        return bool(found.get("apiKeySource")) or found.get("apiProvider", "firstParty") != "firstParty"


class Codex:
    login = "codex login"
    status: tuple[str, ...] = ("login", "status")
    _FEATURES_OFF = (
        *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "goals"),
        *("browser_use", "computer_use", "tool_suggest", "multi_agent", "hooks", "apps", "plugins", "memories"),
        *("unbounded_connection_retries", "daemon_auto_start"),
    )

    def arguments(self, model: str, instructions: Path) -> list[str]:
        # As settings, because --disable fails on a feature that this version does not know.
        settings = {
            "model_instructions_file": str(instructions),
            "model_reasoning_effort": "low",
            "web_search": "disabled",
            "project_doc_max_bytes": 0,
            "include_environment_context": False,
            "include_permissions_instructions": False,
            "skills.include_instructions": False,
            "agents.enabled": False,
            "tools.experimental_request_user_input.enabled": False,
            **{f"features.{name}": False for name in self._FEATURES_OFF},
        }
        return [
            *("exec", "--model", model, "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *("--ignore-user-config", "--ignore-rules"),
            *(f"--config={name}={json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()),
            "-",
        ]

    def variables(self, max_tokens: int) -> dict[str, str]:
        return {}  # it has no limit on an answer's length

    def read(self, output: str) -> Reply | Complaint | None:
        text, complaint = "", None
        for event in _objects(output):
            match event:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                    text = said
                case {"type": "turn.completed"}:
                    return Reply(text, "complete", self._usage(event))
                case {"type": "turn.failed", "error": {"message": words}} | {"type": "error", "message": words}:
                    complaint = Complaint(str(words), used_tokens=bool(text))
        return complaint

    def pays_by_the_token(self, status: str) -> bool:
        return "api key" in status.lower()

    def _usage(self, event: dict[str, Any]) -> Usage | None:
        if not (counts := _token_counts(event, ("input", "output", "cached_input", "cache_write_input"))):
            return None
        prompt, answer, read, written = counts
        return Usage(prompt - read - written, answer, read, written)


PROGRAMS: dict[str, Program] = {"claude-cli": ClaudeCode(), "codex-cli": Codex()}


def _token_counts(event: dict[str, Any], names: tuple[str, ...]) -> list[int] | None:
    """None if the event's usage is missing or of another shape."""
    if not isinstance(usage := event.get("usage"), dict):
        return None
    counts = [usage.get(f"{name}_tokens") or 0 for name in names]
    return counts if all(type(count) is int for count in counts) else None


def _objects(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in the output, whether it is one value or one on each line."""
    try:
        values = [json.loads(output)]
    except (ValueError, RecursionError):
        values = []
        for line in output.split("\n"):
            with suppress(ValueError, RecursionError):  # a launcher's own remark
                values.append(json.loads(line))
    return (value for value in values if isinstance(value, dict))
