import shutil
import subprocess

import pytest

from tests.support.cli import run


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("doc", "doctor"), ("extract --dry", "--dry-run"), ("doctor --format j", "json"), ("why --workspace no", "notes")],
)
def test_bash_completes(home, typed, offered):
    (home / "notes").mkdir()
    (home / "script").write_text(run("completion", "bash").out)
    words = f"COMP_WORDS=(extractor {typed}); COMP_CWORD={len(typed.split())}"
    line = f'source ./script; {words}; _shtab_extractor; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash", "-c", line], capture_output=True, text=True).stdout.split() == [offered]
