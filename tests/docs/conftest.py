import os
import shutil
import sysconfig

import pytest

from tests.docs.manual import ROOT


@pytest.fixture
def trying(tmp_path, monkeypatch):
    """The folder and the variables that "Try it" in setup.md describes."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EXTRACTOR_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("EXTRACTOR_SESSIONS", "examples/sessions")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    return tmp_path
