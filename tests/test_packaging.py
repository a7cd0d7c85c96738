import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.nights import DAY, told

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_the_wheel_extracts_outside_the_checkout_with_its_own_prompts(nights, port_model, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, tmp_path / "site"], check=True)
    (tmp_path / "site" / "extractor" / "prompts" / "extract.txt").write_text("The wheel's own prompt.")
    nights.talk("s1", told("wiki", 7001))

    command = [sys.executable, "-m", "extractor", "extract", "--date", DAY, "--workspace", nights.root]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, check=True)

    assert nights.ports == [7001]
    assert "The wheel's own prompt." in json.dumps(port_model.requests[0].body["system"])
