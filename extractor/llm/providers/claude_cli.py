"""`claude-cli/NAME`: Claude Code as the model, on a subscription."""

from pathlib import Path

from extractor.budget import prices
from extractor.budget.prices import Price, Usage
from extractor.core.settings import Settings
from extractor.llm.agent_cli import AgentProgram, Complaint, json_objects, token_counts
from extractor.llm.protocol import Reply

_ROUNDS = 4  # it goes on three times after a cut-off, and cannot be told not to


class ClaudeCode(AgentProgram):
    program = "claude"
    gateway = "ANTHROPIC_BASE_URL"
    login = "claude auth login"
    status: tuple[str, ...] = ("--setting-sources", "", "auth", "status")

    def listed_name(self, name: str) -> str:
        return name.partition("/")[2]

    def price(self, name: str, settings: Settings) -> Price:
        return super().price(name, settings)._replace(rounds=_ROUNDS)

    def price_advice(self, name: str, settings: Settings) -> str:
        return prices.nearest_claude(self.listed_name(name))

    def variables_to_keep(self) -> list[str]:
        return ["CLAUDE_CODE_OAUTH_TOKEN", self.gateway]  # `claude setup-token` stores nothing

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
        result = next((each for each in json_objects(output) if each.get("type") == "result"), None)
        if result is None:
            return None
        text, usage = str(result.get("result") or ""), None
        if counts := token_counts(result, ("input", "output", "cache_read_input", "cache_creation_input")):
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
        found = next(json_objects(status), {})
        return bool(found.get("apiKeySource")) or found.get("apiProvider", "firstParty") != "firstParty"


PROVIDER = ClaudeCode("claude-cli")
