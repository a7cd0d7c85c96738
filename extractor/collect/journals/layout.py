"""What a journal's path says: `journals/ocas-<skill>/[YYYY-MM-DD/]<run>.json`."""

import os
import re
from pathlib import Path

PROGRAM = "ocas"
OWN_SKILL = "ocas-lucid"  # the name under which other skills expect this job's journals
_NOT_JOURNALS = ("data", "skills")  # these also have a folder for each skill, with its state or its code
_SKILL_FOLDER = r"(?:^|[/\\])ocas-[^/\\]+(?=(?:[/\\]\d{4}-\d\d-\d\d)?$)"
_FIRST_TO_LAST = ("mentor", "vesper", "praxis", "taste", "dispatch", "spot", "forge", "custodian")
_SCANS = {
    "ocas-forge": r"journal-scan-|r_\d[\d_-]*$",
    "ocas-finch": r"scan-|daily-|weekly-",
    "ocas-spot": r"sweep-|spot-watch-",
    "ocas-custodian": r"deep-scan-|light-scan-",
}


def skill_folder(folder: str) -> Path | None:
    """The skill's folder, if this is one or a day's folder in one."""
    found = re.search(_SKILL_FOLDER, folder) if "ocas-" in folder else None
    skill = Path(folder[: found.end()]) if found else None
    return skill if skill and skill.parent.name not in _NOT_JOURNALS else None


def is_journal_name(name: str) -> bool:
    return name.endswith(".json") and name != "task-list.json" and not name.startswith(".")


def skill_of(path: str) -> Path | None:
    """The folder of the skill that wrote this file, if it is a journal."""
    folder, _, name = path.rpartition(os.sep)
    return skill_folder(folder) if is_journal_name(name) else None


def session_of(skill: Path, path: Path) -> str:
    """Its path from the skill's folder on, since a run's name may come again on another day."""
    parts = path.with_suffix("").relative_to(skill.parent).parts
    return re.sub(r"[^\w.-]+", "_", "-".join(parts))


def is_scan(skill: str, run: str) -> bool:
    """Some skills put their own name first: `forge-journal-scan-…`."""
    return skill in _SCANS and bool(re.match(f"(?:{skill.removeprefix('ocas-')}-)?(?:{_SCANS[skill]})", run))


def priority(skill: str) -> int:
    name = skill.removeprefix("ocas-")
    return _FIRST_TO_LAST.index(name) if name in _FIRST_TO_LAST else len(_FIRST_TO_LAST)
