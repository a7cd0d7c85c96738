"""`codex-cli/NAME`: Codex as the model, on a subscription."""

import json
from pathlib import Path
from typing import Any

from extractor.budget import litellm_data
from extractor.budget.prices import Price, Usage
from extractor.core.settings import Settings
from extractor.llm.agent_cli import AgentProgram, Complaint, json_objects, token_counts
from extractor.llm.protocol import Reply

_LONGEST_UNLISTED_ANSWER = 128_000  # tokens; what the GPT-5 models can write


class Codex(AgentProgram):
    program = "codex"
    gateway = "OPENAI_BASE_URL"
    login = "codex login"
    status: tuple[str, ...] = ("login", "status")
    _FEATURES_OFF = (
        *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "goals"),
        *("browser_use", "computer_use", "tool_suggest", "multi_agent", "hooks", "apps", "plugins", "memories"),
        *("unbounded_connection_retries", "daemon_auto_start"),
    )

    def listed_name(self, name: str) -> str:
        return f"openai/{name.partition('/')[2]}"

    def price(self, name: str, settings: Settings) -> Price:
        """It takes no limit on an answer's length."""
        listed = litellm_data.entry(self.listed_name(name)).get("max_output_tokens")
        return super().price(name, settings)._replace(longest_answer=listed or _LONGEST_UNLISTED_ANSWER)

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

    def read(self, output: str) -> Reply | Complaint | None:
        text, complaint = "", None
        for event in json_objects(output):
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
        if not (counts := token_counts(event, ("input", "output", "cached_input", "cache_write_input"))):
            return None
        prompt, answer, read, written = counts
        return Usage(prompt - read - written, answer, read, written)


PROVIDER = Codex("codex-cli")
