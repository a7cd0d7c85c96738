"""A machine whose PATH holds only stand-ins, so that no test meets a real agent or scheduler."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

import pytest

from tests.support.cli import run

_CRONTAB = """
if sys.argv[1] == "-l":
    print((home / "crontab").read_text(), end="") if (home / "crontab").exists() else sys.exit("no crontab for you")
else:
    (home / "crontab").write_text(sys.stdin.read())
"""


class Machine:
    def __init__(self, home, programs):
        self.home, self.programs = home, programs
        self.workspace = home / ".local/share/dreaming-extractor/workspace"
        self.ollama_models = []

    def program(self, name, body=""):
        head = f"#!{sys.executable} -S\nimport json, pathlib, sys\nhome = pathlib.Path.home()\n"
        log = f"print(json.dumps(sys.argv[1:]), file=open({str(self.programs / name)!r} + '.log', 'a'))\n"
        (self.programs / name).write_text(head + log + body)
        (self.programs / name).chmod(0o755)

    def crontab(self):
        self.program("crontab", _CRONTAB)
        return self.home / "crontab"

    def calls(self, name):
        return [json.loads(line) for line in (self.programs / f"{name}.log").read_text().splitlines()]

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def init(self, *words):
        return run("init", "--yes", *words)

    def files(self):
        return {str(path.relative_to(self.home)): path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


@pytest.fixture
def machine(home, tmp_path_factory, monkeypatch):
    machine = Machine(home, tmp_path_factory.mktemp("programs"))

    class Ollama(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"models": machine.ollama_models}).encode())

        def log_message(self, *args):
            pass

    # A typed or a stored key goes into the environment.
    with HTTPServer(("127.0.0.1", 0), Ollama) as server, patch.dict(os.environ):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PATH", str(machine.programs))
        monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(machine.programs / "cache"))
        monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Europe/Berlin")
        monkeypatch.setattr("extractor.setup.schedulers.LaunchdJob.is_available", lambda: False)
        yield machine
        server.shutdown()
