"""What a journal's path says: `journals/ocas-<skill>/[YYYY-MM-DD/]<run>.json`."""

import os
import re
import zlib
from pathlib import Path

from extractor.agents.shared.names import composed, safe_name

PROGRAM = "ocas"
OWN_SKILL = "ocas-lucid"  # the name under which other skills expect this job's journals
_NOT_JOURNALS = ("data", "skills")  # these also have a folder for each skill, with its state or its code
_SKILL_FOLDER = r"(?:^|[/\\])ocas-[^/\\]+(?=(?:[/\\]\d{4}-\d\d-\d\d)?$)"
_SKILLS_BY_PRIORITY = ("mentor", "vesper", "praxis", "taste", "dispatch", "spot", "forge", "custodian")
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
    name = name.lower()
    return name.endswith(".json") and name != "task-list.json" and not name.startswith(".")


def skill_of(path: str) -> Path | None:
    """The folder of the skill that wrote this file, if it is a journal."""
    folder, _, name = path.rpartition(os.sep)
    return skill_folder(folder) if is_journal_name(name) else None


def session_of(skill: Path, path: Path) -> str:
    """Its path from the skill's folder on, since a run's name may come again on another day."""
    written = composed("-".join(path.with_suffix("").relative_to(skill.parent).parts))
    name = safe_name(written)
    # `a b.json` and `a_b.json` are two journals.
    return name if name == written else f"{name}~{zlib.crc32(os.fsencode(written)):08x}"


def is_scan(skill: str, run: str) -> bool:
    """Whether this run is a routine scan. Some skills put their own name first: `forge-journal-scan-…`."""
    return skill in _SCANS and bool(re.match(f"(?:{skill.removeprefix('ocas-')}-)?(?:{_SCANS[skill]})", run))


def priority(skill: str) -> int:
    """The lowest is read first."""
    name = skill.removeprefix("ocas-")
    return _SKILLS_BY_PRIORITY.index(name) if name in _SKILLS_BY_PRIORITY else len(_SKILLS_BY_PRIORITY)
