"""Runs a tool's process in a scratch home, with dummy keys, and where possible with no network but loopback."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from extractor.core import model_files
from tests.support.scripted_server import KEY

Command = Sequence[str | Path]

_ISOLATE = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
_RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class BenchmarkError(Exception):
    """The figures would not be true."""


@dataclass(frozen=True)
class Finished:
    output: str
    cpu_seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Sandbox:
    home: Path
    server_url: str

    def run(self, command: Command) -> Finished:
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8") as out,
            tempfile.TemporaryFile("w+", encoding="utf-8") as err,
        ):
            process = subprocess.Popen(
                command, cwd=self.home, env=self._environment(), stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
            _, status, usage = os.wait4(process.pid, 0)  # unlike Popen.wait, it gives this one child's peak memory
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            if process.returncode:
                words = " ".join(map(str, command))
                raise BenchmarkError(f"`{words}` exited with {process.returncode}:\n{out.read()}{err.read()}")
            return Finished(out.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _RSS_UNITS_PER_MB)

    def _environment(self) -> dict[str, str]:
        """Nothing of the caller's gets in, but the downloaded models."""
        return {
            "HOME": str(self.home),
            "PATH": os.defpath,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.server_url,
            "OPENAI_API_KEY": "sk-scripted",
            "OPENAI_BASE_URL": f"{self.server_url}/v1",
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "EXTRACTOR_CACHE_DIR": str(model_files.cache_folder()),
            "HF_HUB_OFFLINE": "1",
            "MEM0_TELEMETRY": "False",
        }


def without_network(command: Sequence[str]) -> list[str] | None:
    """The command in a network namespace of its own, or None if this system does not allow one."""
    try:
        subprocess.run([*_ISOLATE, "true"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [*_ISOLATE, *command]
