import os
import subprocess
import sys

import pytest

from extractor.core import files
from extractor.core.errors import UsageError

KILLED_WHILE_DRAFTING = """
import os, pathlib, sys
from extractor.core import files
os.fsync = lambda descriptor: os._exit(9)
files.replace_file(pathlib.Path(sys.argv[1]), b"half-way")
"""


@pytest.mark.parametrize("later", [lambda folder: files.replace_file(folder / "b", b""), files.make_private_folder])
def test_the_draft_of_a_killed_process_is_cleared_and_no_other_file(tmp_path, later):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_DRAFTING, tmp_path / "a"], check=False).returncode == 9
    (abandoned,) = tmp_path.iterdir()
    in_use = tmp_path / f".a.{os.getppid()}.extractor.tmp"
    foreign = tmp_path / abandoned.name.replace(".extractor", "")
    for path in (in_use, foreign):
        path.touch()
    later(tmp_path)
    assert set(tmp_path.glob("*.tmp")) == {in_use, foreign}


def test_a_file_can_be_written_in_pieces_and_stays_whole_if_they_fail(tmp_path):
    path = tmp_path / "a"
    files.replace_file(path, (piece for piece in (b"one ", b"two")), mode=0o600)
    with pytest.raises(ZeroDivisionError):
        files.replace_file(path, (bytes(1 // number) for number in (1, 0)))
    assert (list(tmp_path.iterdir()), path.read_bytes(), path.stat().st_mode & 0o777) == ([path], b"one two", 0o600)


def test_a_file_that_a_library_builds_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "model.onnx"
    with pytest.raises(ZeroDivisionError), files.building(path) as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == []
    with files.building(path) as draft:
        draft.write_text("whole")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "whole")


def test_a_gitignore_that_a_kill_left_empty_is_written_again(tmp_path):
    (tmp_path / ".gitignore").touch()
    files.make_private_folder(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfa\n\n\xff", "Ċ\n\n".encode("utf-16") + b"\x00\xdc"])
def test_an_invalid_byte_is_named_by_its_line(data):
    with pytest.raises(UsageError, match="a file, line 3: "):
        files.decode(data, "a file")
