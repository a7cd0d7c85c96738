"""Finds the steps at which a process changes a file or the store, or uses the network.

The hooks are in Python's own layers, and none in the product, so a write that is added later is a step at once.
"""

import builtins
import io
import os
import select
import socket
import sqlite3
import sys
import threading
from pathlib import Path

_FILE_EVENTS = ("os.rename", "os.remove", "os.link", "os.truncate", "os.chmod")
_ONLY_READS = ("SELECT", "BEGIN", "ROLLBACK", "PRAGMA")


def watch(folder, on_step):
    """From now on, call `on_step(name)` just before each step. Only files in `folder` count."""
    busy, one_at_a_time = threading.local(), threading.Lock()

    def step(name):
        if not getattr(busy, "now", False):  # what `on_step` itself does is no step
            busy.now = True
            try:
                with one_at_a_time:
                    on_step(name)
            finally:
                busy.now = False

    _watch_files(str(folder), step)
    _watch_store(str(folder), step)
    _watch_network(step)


def _watch_files(folder, step):
    def counts(path):
        return str(path).startswith(folder) and not str(path).endswith(".lock")

    def audit(event, args):
        if event in _FILE_EVENTS and counts(args[0]) and os.path.lexists(args[0]):
            step(f"{event} {Path(args[0]).name}")

    def opening(path, mode="r", *args, **options):
        writes = counts(path) and set(mode) & set("wax+")
        if writes:
            step(f"open {Path(path).name}")
        file = real_open(path, mode, *args, **options)
        if writes:
            step(f"write {Path(path).name}")
        return file

    real_open = io.open
    builtins.open = io.open = opening
    sys.addaudithook(audit)


def _watch_store(folder, step):
    class Watched(sqlite3.Connection):
        changes_at_begin = 0

        def execute(self, sql, *values):
            self.before(sql)
            return super().execute(sql, *values)

        def executemany(self, sql, rows):
            self.before(sql)
            return super().executemany(sql, rows)

        def before(self, sql):
            words = sql.upper().split()
            if words[0] == "BEGIN":
                self.changes_at_begin = self.total_changes
            elif words[0] == "COMMIT":
                if self.total_changes > self.changes_at_begin:
                    step(f"commit in {_caller()}")
            elif not self.in_transaction and (words[0] not in _ONLY_READS or "checkpoint" in sql):
                step(f"{words[0].lower()} in {_caller()}")

    def connect(path, *args, **options):
        return real_connect(path, *args, **options | ({"factory": Watched} if str(path).startswith(folder) else {}))

    real_connect, sqlite3.connect = sqlite3.connect, connect


def _caller():
    frame = sys._getframe()
    while Path(frame.f_code.co_filename).name in ("steps.py", "contextlib.py", "database.py") and frame.f_back:
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_code.co_name}"


def _watch_network(step):
    awaiting = set()

    def send(self, *args):
        if self not in awaiting:
            step("send")
        awaiting.add(self)
        return real_send(self, *args)

    def receive(self, *args):
        if self in awaiting:
            awaiting.remove(self)
            select.select([self], [], [], 60)  # the worst moment: the server has billed it
            step("receive")
        return real_receive(self, *args)

    real_send, real_receive = socket.socket.send, socket.socket.recv
    socket.socket.send, socket.socket.recv = send, receive
