"""The nightly job in each scheduler's form, and the choice among them."""

import hashlib
import html
import json
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any, ClassVar

from extractor import agents
from extractor.core import clock, setting_values, system
from extractor.core.errors import ExtractorError
from extractor.core.workspace import APP_NAME, Workspace, config_folder
from extractor.serve.nightly_clock import START
from extractor.setup import launcher
from extractor.setup.additions import Addition
from extractor.setup.editing import FileEditor

_ANSWER_SECONDS = 180  # OpenClaw's command line takes most of a minute to start on a busy machine
_JOB_SECONDS = 2 * 3600  # the embedded model's hour, a first download and a dream


class ProgramFailed(ExtractorError):
    pass


@dataclass(frozen=True)
class Job(Addition):
    """Its `place` is its name in the scheduler."""

    command: list[str]
    zone: str

    # It calls each hour and we keep the time, so a night that was slept through, failed or was killed is made up.
    hourly: ClassVar[bool] = False

    @staticmethod
    @abstractmethod
    def is_available() -> bool: ...

    @abstractmethod
    def is_active(self) -> bool: ...

    def _minute(self) -> int:
        """On the system's clock, which may be half an hour off the set zone's."""
        zone = setting_values.zone(self.zone)
        return datetime.combine(clock.today(zone), START, zone).astimezone().minute


class OpenClawJob(Job):
    @staticmethod
    def is_available() -> bool:
        # On Windows it is a batch file, and cmd would take the job's quotes and paths for its own syntax.
        return not system.WINDOWS and shutil.which("openclaw") is not None

    def install(self, editor: FileEditor) -> None:
        add = ["openclaw", "cron", "add", "--name", self.place, "--no-deliver", "--timeout-seconds", str(_JOB_SECONDS)]
        add += ["--cron", f"{START.minute} {START.hour} * * *", "--tz", self.zone]
        if "--command-argv" in _run("openclaw", "cron", "add", "--help"):
            _run(*add, "--command-argv", json.dumps(self.command), "--declaration-key", self.place)
            return
        self.remove(editor)
        message = f"Run exactly this command, wait for it to end, and reply with its output: {shlex.join(self.command)}"
        _run(*add, "--session", "isolated", "--message", message)

    def remove(self, editor: FileEditor) -> None:
        for job in self._listed():
            _run("openclaw", "cron", "rm", job["id"])

    def is_active(self) -> bool:
        return any(job.get("enabled", True) for job in self._listed())

    def _listed(self) -> list[dict[str, Any]]:
        output = _run("openclaw", "cron", "list", "--all", "--json")
        try:  # notices may stand before and after it
            jobs = json.JSONDecoder().raw_decode(output, f"\n{output}".index("\n{"))[0]["jobs"]
        except (ValueError, KeyError) as error:
            raise ProgramFailed("`openclaw cron list --json` printed no list of jobs.") from error
        return [job for job in jobs if job.get("name") == self.place]


class SystemdJob(Job):
    hourly = True

    @staticmethod
    def is_available() -> bool:
        return _succeeds("systemctl", "--user", "show-environment")

    def install(self, editor: FileEditor) -> None:
        head = "[Unit]\nDescription=Dreaming Extractor's nightly run\n\n"
        start = " ".join(map(_systemd_word, self.command))
        editor.write(self._unit("service"), f"{head}[Service]\nType=oneshot\nNice=10\nExecStart={start}\n")
        each_hour = f"*-*-* *:{START:%M:%S} {self.zone}"
        timer = f"[Timer]\nOnCalendar={each_hour}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
        editor.write(self._unit("timer"), head + timer)
        try:
            _run("systemctl", "--user", "daemon-reload")
            _run("systemctl", "--user", "enable", "--now", self._unit("timer").name)
        except ProgramFailed:
            self._delete_units(editor)
            raise

    def remove(self, editor: FileEditor) -> None:
        if self._unit("timer").exists():
            _run("systemctl", "--user", "disable", "--now", self._unit("timer").name)
        self._delete_units(editor)
        _run("systemctl", "--user", "daemon-reload")

    def is_active(self) -> bool:
        timer = self._unit("timer")
        return timer.exists() and _succeeds("systemctl", "--user", "is-active", timer.name)

    def _unit(self, kind: str) -> Path:
        return config_folder().parent / "systemd" / "user" / f"{self.place}.{kind}"

    def _delete_units(self, editor: FileEditor) -> None:
        editor.delete(self._unit("timer"))
        editor.delete(self._unit("service"))


class LaunchdJob(Job):
    hourly = True

    @staticmethod
    def is_available() -> bool:
        return sys.platform == "darwin"

    def install(self, editor: FileEditor) -> None:
        agent = {
            "Label": self.place,
            "ProgramArguments": self.command,
            "StartCalendarInterval": {"Minute": self._minute()},
            "RunAtLoad": True,
            "StandardErrorPath": str(Path.home() / "Library" / "Logs" / f"{self.place}.log"),
        }
        self._unload()
        editor.write(self._plist(), plistlib.dumps(agent).decode(), mode=0o644)
        try:
            _run("launchctl", "bootstrap", self._domain(), str(self._plist()))
        except ProgramFailed:
            editor.delete(self._plist())
            raise

    def remove(self, editor: FileEditor) -> None:
        self._unload()
        editor.delete(self._plist())

    def is_active(self) -> bool:
        return _succeeds("launchctl", "print", f"{self._domain()}/{self.place}")

    def _unload(self) -> None:
        if self.is_active():
            _run("launchctl", "bootout", f"{self._domain()}/{self.place}")

    def _domain(self) -> str:
        if sys.platform == "win32":
            raise ProgramFailed("Windows has no launchd. Use --scheduler schtasks.")
        return f"gui/{os.getuid()}"

    def _plist(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.place}.plist"


class SchtasksJob(Job):
    """Windows' Task Scheduler. It runs while the user is signed in, which takes neither a password nor an admin."""

    hourly = True

    @staticmethod
    def is_available() -> bool:
        return system.WINDOWS

    def install(self, editor: FileEditor) -> None:
        for word in self.command:
            if variable := re.search(r"%\w+%", word):
                raise ProgramFailed(f"Task Scheduler would take {variable[0]} in {word} for a variable.")
        # Only a task's XML can ask for a missed start to be made up, and for a start on battery.
        with tempfile.TemporaryDirectory(prefix="extractor-") as folder:
            path = Path(folder, "task.xml")
            path.write_text(self._definition(), encoding="utf-16")
            _run("schtasks", "/create", "/tn", self.place, "/xml", str(path), "/f")

    def remove(self, editor: FileEditor) -> None:
        if self._exists():
            _run("schtasks", "/delete", "/tn", self.place, "/f")

    def is_active(self) -> bool:
        # Its other formats give the state in the system's language.
        return self._exists() and "<Enabled>false<" not in _run("schtasks", "/query", "/tn", self.place, "/xml")

    def _exists(self) -> bool:
        """From the whole list, because a query by name fails alike for a missing task and a stopped service."""
        return f'"\\{self.place}"' in _run("schtasks", "/query", "/fo", "csv", "/nh")

    def _definition(self) -> str:
        zone = setting_values.zone(self.zone)
        values = {
            "start": datetime.combine(clock.today(zone) - timedelta(days=1), START, zone).isoformat(),
            "program": subprocess.list2cmdline(self.command[:1]),
            "arguments": subprocess.list2cmdline(self.command[1:]),
        }
        template = (resources.files(__package__) / "templates" / "task.xml").read_text(encoding="utf-8")
        return Template(template).substitute({name: html.escape(text, quote=False) for name, text in values.items()})


class CrontabJob(Job):
    hourly = True

    @staticmethod
    def is_available() -> bool:
        return shutil.which("crontab") is not None

    def install(self, editor: FileEditor) -> None:
        # To cron, % is a line break and two backslashes are one. A backslash is always inside the shell's quotes here.
        words = shlex.join(self.command).replace("\\", "\\''").replace("%", "\\%")
        self._write(f"{self._minute()} * * * * {words} >/dev/null # {self.place}")

    def remove(self, editor: FileEditor) -> None:
        self._write()

    def is_active(self) -> bool:
        return any(self._is_ours(line) and not line.lstrip().startswith("#") for line in self._lines())

    def _is_ours(self, line: str) -> bool:
        return line.rstrip().endswith(f"# {self.place}")

    def _lines(self) -> list[str]:
        try:
            table = _run("crontab", "-l")
        except ProgramFailed as error:  # after any other failure, writing would wipe the user's table
            if not re.search("no crontab for|can't open .*No such file", str(error)):
                raise
            return []
        return table.removesuffix("\n").split("\n") if table else []

    def _write(self, *ours: str) -> None:
        old = self._lines()
        new = [*(line for line in old if not self._is_ours(line)), *ours]
        if sorted(new) != sorted(old):
            _run("crontab", "-", given="".join(f"{line}\n" for line in new))


# In order of preference.
SCHEDULERS: dict[str, type[Job]] = {
    "openclaw": OpenClawJob,
    "systemd": SystemdJob,
    "launchd": LaunchdJob,
    "schtasks": SchtasksJob,
    "crontab": CrontabJob,
}


def _systemd_word(word: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%").replace("$", "$$") + '"'


def _run(*words: str, given: str = "") -> str:
    # Windows' own programs write in the console's code page.
    encoding = "oem" if sys.platform == "win32" else sys.getfilesystemencoding()
    shown = f"`{' '.join(words[:3])}`"
    try:
        done = subprocess.run(
            words,
            input=os.fsencode(given),
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            env={**os.environ, "LANGUAGE": "en"},  # one of crontab's messages is read
        )
    except subprocess.TimeoutExpired as error:
        raise ProgramFailed(f"{shown} did not answer in {_ANSWER_SECONDS} seconds.") from error
    except OSError as error:
        raise ProgramFailed(f"{shown} could not be started: {error.strerror}.") from error
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(encoding, "replace").split())
        raise ProgramFailed(f"{shown} failed: {said[:300].rstrip('.') or f'exit code {done.returncode}'}.")
    return done.stdout.decode(encoding, "replace" if system.WINDOWS else "surrogateescape")


def _succeeds(*words: str) -> bool:
    try:
        _run(*words)
    except ProgramFailed:
        return False
    return True


def possible_jobs(workspace: Workspace, programs: Collection[str], *, only: str | None) -> Iterator[Job]:
    """The workspace's job for each scheduler that this machine has, the best first.

    An agent's own scheduler is only for a workspace that serves it: one of `programs`.
    """
    root, zone = workspace.root, str(workspace.settings.timezone)
    for name, kind in SCHEDULERS.items():
        if name == only if only else (name in programs or not agents.named(name)) and kind.is_available():
            words = launcher.command("hook" if kind.hourly else "extract", root, for_job=True)
            words += ["--wait"] if workspace.settings.batch and not kind.hourly else []  # no later call collects it
            label = f"a job at {START:%H:%M} {zone} ({name})"
            yield kind(label, str(root), job_name(root), [*words, "--nightly"] if kind.hourly else words, zone)


def job_name(root: Path) -> str:
    return f"{APP_NAME}-{hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:8]}"
