"""One name for a repository, its subfolders and its worktrees, which lasts after they are deleted."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from extractor.collect.names import composed
from extractor.core.database import transaction
from extractor.core.records import MAIN_SCOPE

_HOME = r"(?:/home/[^/]+|/Users/[^/]+|/root|[A-Za-z]:/Users/[^/]+|[A-Za-z]:/?|/)"
# In each, the group is the repository: its path, or only its name.
_WORKTREE_BESIDE = r"(.*?[^/])(?:/\.claude/worktrees|/\.worktrees|[./-]worktrees)/[^/]"
_WORKTREE_OF_AN_APP = r"/\.(?:codex/worktrees/[^/]+|cursor/worktrees|claude-worktrees)/([^/]+)"


class Project(NamedTuple):
    root: str
    scope: str
    remote: str
    is_repository: bool


def remote_name(url: str) -> str:
    """`owner/name`, the same for every spelling of a remote's address, and without its credentials."""
    address = url.strip().rstrip("/").removesuffix(".git").rpartition("@")[2]
    return "/".join(re.split("[/:]", address)[-2:]).lower()


class Scopes:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[str, Project] = {}

    def learn(self, folders: Iterable[tuple[str, str]]) -> None:
        """Name these folders, each with its remote. Those that exist go first, as they may explain the others."""
        self._known = {cwd: Project(*rest) for cwd, *rest in self._db.execute("SELECT * FROM projects")}
        new = {(cwd, remote) for cwd, remote in folders if cwd and cwd not in self._known}
        for cwd, remote in sorted(new, key=lambda pair: (not _exists(Path(pair[0])), "worktrees" in pair[0], pair)):
            root, remote, is_repository = self._find_root(Path(cwd.replace("\\", "/")), remote)
            with transaction(self._db):
                project = Project(str(root), self._name(root), remote, is_repository)
                self._db.execute("INSERT OR IGNORE INTO projects VALUES (?, ?, ?, ?, ?)", (cwd, *project))
            self._known.setdefault(cwd, project)

    def project(self, cwd: str, remote: str) -> Project | None:
        if cwd and cwd not in self._known:
            self.learn([(cwd, remote)])
        return self._known.get(cwd)

    def _find_root(self, folder: Path, remote: str) -> tuple[Path, str, bool]:
        """The project's folder, its remote, and whether it is known to be a repository."""
        repositories = {Path(each.root): each.remote for each in self._known.values() if each.is_repository}
        for parent in (folder, *folder.parents) if folder.is_absolute() else ():
            if _is_home(parent):  # dotfiles under git do not make everything one project
                break
            if git := _git_folder(parent):
                is_bare = not git.name.startswith(".")  # `name.git`, beside its worktrees
                return git.with_suffix("") if is_bare else git.parent, _origin(git), True
            if parent in repositories:
                return parent, repositories[parent], True
            if (known := self._known.get(str(parent))) and known.is_repository:
                return Path(known.root), known.remote, True
        for root, its_remote in repositories.items():
            if (remote and remote == its_remote) or any(map(folder.is_relative_to, _worktrees(root))):
                return root, its_remote, True
        return self._guess_root(folder, remote)

    def _guess_root(self, folder: Path, remote: str) -> tuple[Path, str, bool]:
        """For a folder that is gone or on another machine, by where tools put their worktrees."""
        if found := re.search(_WORKTREE_OF_AN_APP, folder.as_posix()):
            namesakes = {each.root for each in self._known.values() if Path(each.root).name == found[1]}
            return Path(namesakes.pop() if len(namesakes) == 1 else remote or found[1]), remote, False
        if (found := re.match(_WORKTREE_BESIDE, folder.as_posix())) and not _is_home(Path(found[1])):
            return Path(found[1]), remote, True
        return folder, remote, bool(remote)

    def _name(self, root: Path) -> str:
        """The folder and its parent, and more of the path only if another project has taken that name."""
        if _is_home(root):
            return MAIN_SCOPE
        taken = dict(self._db.execute("SELECT scope, root FROM projects").fetchall())
        parts = [re.sub(r"[^\w.@+-]+", "-", composed(part)) for part in root.parts if part != root.anchor]
        shortest = 1 if _is_home(root.parent) and root.name != MAIN_SCOPE else 2
        names = ["/".join(parts[-length:]) for length in range(shortest, len(parts) + 2)]
        return next((name for name in names if taken.get(name, str(root)) == str(root)), "/".join(parts)) or MAIN_SCOPE


def _is_home(folder: Path) -> bool:
    return folder == Path.home() or re.fullmatch(_HOME, folder.as_posix()) is not None


def _exists(folder: Path) -> bool:
    with suppress(OSError):
        return folder.exists()
    return False


def _git_folder(folder: Path) -> Path | None:
    """The repository's own git folder, which a worktree's `.git` file points into."""
    with suppress(OSError, ValueError):
        if (git := folder / ".git").is_dir():
            return git.resolve()
        linked = (folder / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()).resolve()
        return linked.parent.parent if linked.parent.name == "worktrees" else git  # else a submodule
    return None


def _origin(git: Path) -> str:
    with suppress(OSError, ValueError):
        section = (git / "config").read_text(encoding="utf-8").partition('[remote "origin"]')[2].partition("[")[0]
        return remote_name(section.partition("url")[2].lstrip(" =").partition("\n")[0])
    return ""


def _worktrees(root: Path) -> list[Path]:
    """Git lists a deleted worktree until it is pruned."""
    with suppress(OSError, ValueError):
        return [Path(each.read_text(encoding="utf-8").strip()).parent for each in root.glob(".git/worktrees/*/gitdir")]
    return []
