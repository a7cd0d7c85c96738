"""What can be said of the lock file without a registry. `make wheels` asks one for the rest."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
LOCK = (ROOT / "requirements.lock").read_text()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PLATFORMS = [("darwin", "arm64"), ("darwin", "x86_64"), ("win32", "AMD64"), ("linux", "aarch64"), ("linux", "x86_64")]
PYTHONS = re.findall(r"Python :: (3\.\d+)", " ".join(PROJECT["classifiers"]))


def on(machine, lines):
    return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(machine)]


def test_it_names_no_registry():
    assert "://" not in LOCK


@pytest.mark.parametrize(("platform", "processor"), PLATFORMS)
@pytest.mark.parametrize("python", PYTHONS)
def test_it_meets_each_dependency_with_one_version(platform, processor, python):
    machine = {"sys_platform": platform, "platform_machine": processor}
    machine |= {"python_version": python, "python_full_version": f"{python}.0"}
    locked = on(machine, re.findall(r"(?m)^(\w.*) \\$", LOCK))
    for wanted in on(machine, [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["dev"]]):
        versions = [
            pin.version for each in locked if each.name == canonicalize_name(wanted.name) for pin in each.specifier
        ]
        assert [version in wanted.specifier for version in versions] == [True], f"{wanted}: run `make lock`"
