"""An agent's own program as a model, for people who have a subscription and no key."""

import json
import os
import shutil
import subprocess
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from extractor.core import system
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.llm import failures
from extractor.llm.failures import CallFailed
from extractor.llm.protocol import Backend, ModelUnavailable, Reply, Request
from extractor.llm.provider import Model, Provider

# With any of these the program would bill an account by the token. CLAUDECODE makes it refuse to start.
_WITHHELD = ("ANTHROPIC_", "OPENAI_", "CODEX_API_KEY", "CLAUDE_CODE_USE_", "CLAUDE_CODE_API_KEY", "CLAUDECODE")
_PASSED_ON = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")  # a gateway must not be bypassed
_LONGEST_NOTICE = 400


class Complaint(NamedTuple):
    """What the program said in place of an answer."""

    words: str
    status: int | None = None
    used_tokens: bool = False


class AgentProgram(Provider):
    """How to ask a program one question with everything else turned off, and how to read its output."""

    program: str
    login: str  # the command that signs in
    status: tuple[str, ...]  # the arguments that ask how it is signed in
    gateway: str  # the variable that sends its requests elsewhere
    context_tokens = 200_000

    @abstractmethod
    def arguments(self, model: str, instructions: Path) -> list[str]: ...

    @abstractmethod
    def read(self, output: str) -> Reply | Complaint | None:
        """None if the output holds no outcome."""

    @abstractmethod
    def pays_by_the_token(self, status: str) -> bool: ...

    def variables(self, max_tokens: int) -> dict[str, str]:
        return {}

    def open(self, model: Model, settings: Settings) -> Backend:
        return AgentBackend(self, model, settings.timeout_seconds)

    def address(self, settings: Settings) -> None:
        return None

    def variables_to_keep(self) -> list[str]:
        return [self.gateway]

    def require_access(self, model: Model) -> None:
        self.path(model)

    def path(self, model: Model) -> str:
        if found := shutil.which(self.program):
            return str(Path(found).absolute())
        raise UsageError(
            f"{model.name} needs the program `{self.program}`, which is not on PATH. Install it, or add its folder to "
            "PATH (a scheduler does not see your shell's variables)."
        )


class AgentBackend:
    def __init__(self, program: AgentProgram, model: Model, timeout: float) -> None:
        route, _, self._model = model.name.partition("/")
        self._name, self._program, self._timeout = model.name, program, timeout
        self._path = program.path(model)
        self._running: set[subprocess.Popen[bytes]] = set()
        try:
            self._status = self._run(self._program.status, "", {})
        except CallFailed as failure:
            raise ModelUnavailable(str(failure)) from failure
        if self._program.pays_by_the_token(self._status.stdout + self._status.stderr):
            raise ModelUnavailable(
                f"{self._path} is signed in with an API key, so {model.name} would be billed by the token. Sign in to "
                f"a subscription with `{self._program.login}`, or name the model without `{route}/` and set its key."
            )

    def require_login(self) -> None:
        """For `doctor`. A run does without it: the first call says the same, in the program's own words."""
        if self._status.returncode:
            raise UsageError(f"{self._path} is not signed in. Run `{self._program.login}`.")

    def send(self, request: Request) -> Reply:
        with tempfile.TemporaryDirectory(prefix="extractor-") as folder:
            instructions = Path(folder, "instructions.txt")
            instructions.write_text(_instructions(request), encoding="utf-8", errors="replace")
            arguments = self._program.arguments(self._model, instructions)
            done = self._run(arguments, request.text, self._program.variables(request.max_tokens))
        outcome = self._program.read(done.stdout)
        if isinstance(outcome, Reply) and not _is_notice(outcome.text):
            return outcome
        if isinstance(outcome, Reply):
            outcome = Complaint(outcome.text)
        words = f"{done.stdout} {done.stderr}".strip()[-_LONGEST_NOTICE:] or f"nothing (exit code {done.returncode})"
        raise self._failure(outcome or Complaint(words))

    def close(self) -> None:
        for process in list(self._running):
            _kill(process)

    def _failure(self, complaint: Complaint) -> CallFailed:
        kind = "unknown" if complaint.used_tokens else failures.read_notice(complaint.words, complaint.status)
        message = f"{self._name} gave no answer. {Path(self._path).name} said: {failures.quote(complaint.words)}."
        if kind == "fatal":
            message += (
                f" Wait for the quota, sign in with `{self._program.login}` or upgrade the program, as the case may "
                "be; or use --model local."
            )
        return CallFailed(kind, message)

    def _run(self, arguments: Sequence[str], text: str, more: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
        with tempfile.TemporaryDirectory(prefix="extractor-", ignore_cleanup_errors=True) as empty:
            try:
                process = subprocess.Popen(
                    [self._path, *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd=empty,
                    env={**_environment(), **more, "PWD": empty},
                    **system.detached(),  # so that a launcher's children can be ended with it
                )
            except OSError as error:
                raise CallFailed("fatal", f"Cannot start {self._path}: {error.strerror}. Install it again.") from error
            out, err = self._converse(process, text.encode(errors="replace"))
        return subprocess.CompletedProcess(
            arguments, process.returncode, out.decode(errors="replace"), err.decode(errors="replace")
        )

    def _converse(self, process: subprocess.Popen[bytes], text: bytes) -> tuple[bytes, bytes]:
        self._running.add(process)
        with process:
            try:
                return process.communicate(text, self._timeout)
            except subprocess.TimeoutExpired:
                late = f"{self._name} did not answer in time. If it is slow, raise `timeout_seconds`."
                raise CallFailed("unknown", late) from None
            finally:
                _kill(process)
                self._running.discard(process)


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD) or name in _PASSED_ON}
    return kept | {"EXTRACTOR_INSIDE": "1"}  # tells our hooks to do nothing, should any run


def _instructions(request: Request) -> str:
    # Claude Code enforces a schema with a tool and further requests, so it is only asked for.
    examples = [f"Example input:\n{asked}\nExample answer:\n{answer}" for asked, answer in request.examples]
    schema = json.dumps(request.schema, default=dict)
    shape = [f"Answer with JSON alone, in this schema: {schema}"] if request.schema else []
    return "\n\n".join([request.system, *examples, *shape])


def _is_notice(text: str) -> bool:
    """Some versions pass a quota or login notice off as the answer. Real answers are JSON."""
    return len(text) <= _LONGEST_NOTICE and "{" not in text and failures.read_notice(text) == "fatal"


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            system.kill_with_children(process.pid)


def token_counts(event: dict[str, Any], names: tuple[str, ...]) -> list[int] | None:
    """None if the event's usage is missing or of another shape."""
    if not isinstance(usage := event.get("usage"), dict):
        return None
    counts = [usage.get(f"{name}_tokens") or 0 for name in names]
    return counts if all(type(count) is int for count in counts) else None


def json_objects(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in the output, whether it is one value or one on each line."""
    try:
        values = [json.loads(output)]
    except (ValueError, RecursionError):
        values = []
        for line in output.split("\n"):
            with suppress(ValueError, RecursionError):  # a launcher's own remark
                values.append(json.loads(line))
    return (value for value in values if isinstance(value, dict))
