"""What can befall a running command. Each is called inside its process, with the workspace's folder."""

import ctypes
import os
import resource
import signal
import time
from datetime import timedelta

from extractor.core import clock

USERS_LINE = "[The office printer] [is on] [the third floor]"


def kill(root):
    os.kill(os.getpid(), signal.SIGKILL)


def ctrl_c(root):
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.02)  # it lands at this step even if this is a worker's thread


def full_disk(root):
    """The kernel refuses every further byte, SQLite's too."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def read_only(root):
    for path in (root, *root.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)


def clock_set_back(root):
    running = clock.now
    clock.now = lambda: running() - timedelta(hours=26)


def agent_appends(root):
    with _learned(root).open("a", encoding="utf-8") as file:
        file.write(f"{USERS_LINE}\n")


def editor_saves(root):
    """As most editors do: a new file, renamed over the old one."""
    time.sleep(0.05)  # other threads stop at their next step; a save across our write is a stale one, tested elsewhere
    path = _learned(root)
    draft = path.with_name("learned.md~")
    draft.write_bytes((path.read_bytes() if path.exists() else b"") + f"{USERS_LINE}\n".encode())
    draft.replace(path)


def _learned(root):
    (root / "memory").mkdir(exist_ok=True)
    return root / "memory" / "learned.md"


def obey_permissions():
    """Root ignores them, until it gives up its capabilities."""
    if os.geteuid() == 0:
        version_3, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(version_3, nothing) == 0
