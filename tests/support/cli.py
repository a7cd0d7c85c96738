"""Runs a command line, in this process or in a real one."""

import contextlib
import io
import json
import subprocess
import sys
from dataclasses import dataclass

from extractor.cli import dispatch


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = dispatch.run([str(word) for word in words])
    return Result(code, out.getvalue(), err.getvalue())


def spawn(*words, **options):
    command = [sys.executable, "-m", "extractor", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
