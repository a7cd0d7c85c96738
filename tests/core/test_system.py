import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from extractor.core import files, system

NAMES = ["plain", "Ann Lee", "O'Brien", "R&D (x86); 50% #1, @home", "a$HOME`b'!", "Zoë’s “notes” 日本", "{a}[b]~"]
SHELLS = {"bash": ["-c"], "pwsh": ["-NoProfile", "-Command"]}


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(system, "WINDOWS", True)


def test_a_windows_line_has_forward_slashes_and_never_starts_with_a_quote(windows):
    words = [r"C:\Users\Ann Lee\extractor.exe", "hook", "--workspace", r"D:\memory", ""]
    assert system.command_line(words) == 'C:/Users/Ann" Lee/extractor.exe" hook --workspace D:/memory ""'


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in program is a shell script")
@pytest.mark.parametrize("shell", SHELLS)
def test_a_real_shell_passes_a_windows_line_on_whole(windows, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    lines, expected = [], []
    for name in NAMES:
        program = tmp_path / name / "extractor"
        program.parent.mkdir()
        program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
        program.chmod(0o755)
        arguments = ["--env", f"HF_HOME=C:/{name}", f"C:/{name}/x", f"--workspace=C:/{name}"]
        lines.append(system.command_line([str(program), *arguments]))
        expected += arguments
    said = subprocess.check_output([shell, *SHELLS[shell], "\n".join(lines)], encoding="utf-8")
    assert said.splitlines() == expected


def test_backslashes_in_a_typed_command_escape_only_outside_windows(monkeypatch):
    monkeypatch.setattr(system, "WINDOWS", False)
    assert system.words_of(r"palace a\ b 'c d' #e") == ["palace", "a b", "c d", "#e"]
    monkeypatch.setattr(system, "WINDOWS", True)
    assert system.words_of(r'C:\bin\palace.exe "\\nas\my palace\"') == [r"C:\bin\palace.exe", "\\\\nas\\my palace\\"]


def test_a_live_process_is_told_from_an_ended_one():
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    assert (system.is_running(os.getpid()), system.is_running(ended.pid)) == (True, False)


def test_on_windows_a_process_is_asked_after_without_a_signal(monkeypatch):
    def open_process(access, inherit, pid):
        if pid not in (1, 2):
            raise PermissionError if pid == 3 else OSError
        return pid

    closed = []
    winapi = SimpleNamespace(
        OpenProcess=open_process, WaitForSingleObject=lambda pid, wait: {1: 258, 2: 0}[pid], CloseHandle=closed.append
    )
    monkeypatch.setitem(sys.modules, "_winapi", winapi)
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(system, "os", None)
    assert [system.is_running(pid) for pid in (1, 2, 3, 4)] == [True, False, True, False]
    assert closed == [1, 2]


@pytest.mark.parametrize("refusals", [2, 100])
def test_on_windows_a_file_that_is_open_elsewhere_is_waited_for(windows, tmp_path, monkeypatch, refusals):
    path, pauses, replace = tmp_path / "file", [], Path.replace

    def refusing(source, target):
        if len(pauses) < refusals:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    path.write_text("old")
    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=pauses.append))
    if refusals == 2:
        files.replace_file(path, b"new")
    else:
        with pytest.raises(PermissionError):
            files.replace_file(path, b"new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new" if refusals == 2 else "old"]


def test_a_network_share_has_no_host_in_its_sqlite_address():
    assert files.sqlite_address(PureWindowsPath(r"\\nas\home\a b.db")) == "file:////nas/home/a%20b.db"
    assert files.sqlite_address(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
