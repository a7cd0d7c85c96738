"""Where Windows differs: command lines, and starting, finding and ending processes."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from typing import Any

WINDOWS = sys.platform == "win32"

_BARE = r"[\w./:=+-]*"
_LIVE_IN_DOUBLE_QUOTES = '$`"!“”„'  # PowerShell takes curly quotes for straight ones
_CREATE_NEW_PROCESS_GROUP, _CREATE_NO_WINDOW = 0x200, 0x8000000
_SYNCHRONIZE, _WAIT_TIMEOUT = 0x100000, 0x102


def command_line(words: Iterable[str]) -> str:
    """For a person or an agent to run. On Windows that may be in PowerShell or in Git Bash, and it suits both."""
    return " ".join(map(_windows_word, words)) if WINDOWS else shlex.join(words)


def _windows_word(word: str) -> str:
    """As in C:/Users/Ann" Lee/x.exe". Bash would drop backslashes, and PowerShell runs nothing that starts quoted."""
    _, start, rest = re.split(f"\\A({_BARE})", word.replace("\\", "/"))
    runs = re.findall(f"[{_LIVE_IN_DOUBLE_QUOTES}]+|[^{_LIVE_IN_DOUBLE_QUOTES}]+", rest)
    return start + "".join(f"'{run}'" if run[0] in _LIVE_IN_DOUBLE_QUOTES else f'"{run}"' for run in runs) or '""'


def words_of(line: str) -> list[str]:
    """On Windows a backslash is part of a path, and escapes nothing."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if WINDOWS else "\\"
    return list(lexer)


def no_window() -> dict[str, Any]:
    """Options for a new process. Windows opens a console for it if we have none, as in a scheduled job."""
    return {"creationflags": _CREATE_NO_WINDOW} if WINDOWS else {}


def detached() -> dict[str, Any]:
    """Options for a new process that neither Ctrl-C nor the closing of our terminal reaches."""
    return {"creationflags": _CREATE_NO_WINDOW | _CREATE_NEW_PROCESS_GROUP} if WINDOWS else {"start_new_session": True}


def kill_with_children(pid: int) -> None:
    """For a detached process. It may be a mere launcher, whose child would go on and hold our pipes open."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/f", "/t", "/pid", str(pid)], capture_output=True, **no_window())
    else:
        import signal

        os.killpg(pid, signal.SIGKILL)


def is_running(pid: int) -> bool:
    try:
        if sys.platform == "win32":  # there `os.kill` would end it
            import _winapi

            handle = _winapi.OpenProcess(_SYNCHRONIZE, False, pid)
            try:
                return _winapi.WaitForSingleObject(handle, 0) == _WAIT_TIMEOUT
            finally:
                _winapi.CloseHandle(handle)
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)  # another user's
    return True
