"""One name for a project. A project is its repository, wherever its folder is and also after that is deleted."""

import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from extractor import agents
from extractor.agents.shared.names import composed
from extractor.core import system
from extractor.core.database import transaction
from extractor.core.records import EVERYWHERE, MAIN_SCOPE

_HOME = r"(?:/home/[^/]+|/Users/[^/]+|/root|[A-Za-z]:/Users/[^/]+|[A-Za-z]:/?|/)"
_REMOTE = r'\[remote "([^"\n]*)"\][^\[]*?^[ \t]*url[ \t]*=[ \t]*([^\n]*)'
_LOCAL_ADDRESS = r"[/.~\\]|file:|[A-Za-z]:[/\\]"
_ELSEWHERE = "another machine"  # stands for the folder of a project that has none here
_GIT_SECONDS = 3  # a longer history goes by its remote alone

# In each, the group is the repository: its path, or only its name.
_WORKTREE_BESIDE = r"(.*?[^/])(?:/\.claude/worktrees|/\.worktrees|[./-]worktrees)/[^/]"
_WORKTREE_OF_AN_APP = r"/\.(?:codex/worktrees/[^/]+|cursor/worktrees|claude-worktrees)/([^/]+)"
_NO_PLACE_OF_WORK = r"(?i)^/(?:private|var|etc|usr|opt)(?:/|$)|/(?:\.[^/]*|te?mp|Downloads)(?:/|$)"
_SAVE = (
    "INSERT OR REPLACE INTO projects (cwd, root, scope, remote, is_repository, first_commit) VALUES (?, ?, ?, ?, ?, ?)"
)


class Repository(NamedTuple):
    root: Path
    git: Path  # the folder that its worktrees share


def is_home(folder: Path) -> bool:
    return folder == Path.home() or re.fullmatch(_HOME, folder.as_posix()) is not None


def remote_name(url: str) -> str:
    """`owner/name`, the same for every spelling of a remote's address, and without its credentials."""
    address = url.strip().rstrip("/").removesuffix(".git").rpartition("@")[2]
    return "/".join(re.split("[/:]", address)[-2:]).lower()


def repository_at(folder: Path) -> Repository | None:
    """The one whose top this folder is. For a worktree it is the main one, and for a submodule the one around it."""
    with suppress(OSError, ValueError):
        git = folder / ".git"
        if not git.is_dir():
            git = folder / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        elif outer := _superproject(folder):
            return outer
        git = git.resolve()
        for shared in reversed(git.parents):
            if git.relative_to(shared).parts[0] in ("worktrees", "modules") and _is_git_folder(shared):
                is_bare = not shared.name.startswith(".")  # `name.git`, beside its worktrees
                return Repository(shared.with_suffix("") if is_bare else shared.parent, shared)
        return Repository(folder.resolve(), git)
    return None


def remote_of(repository: Repository) -> str:
    """`origin`, else the first. A clone of a folder on this machine has none to be known by."""
    with suppress(OSError, ValueError):
        urls = dict(re.findall(_REMOTE, (repository.git / "config").read_text(encoding="utf-8"), re.MULTILINE))
        url = urls.get("origin") or next(iter(urls.values()), "")
        return "" if re.match(_LOCAL_ADDRESS, url) else remote_name(url)
    return ""


def first_commit_of(repository: Repository) -> str:
    """Empty where it cannot be known: before any commit, in a shallow clone, or without git."""
    import subprocess

    command = ["git", f"--git-dir={repository.git}", "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError, subprocess.SubprocessError):
        if not (repository.git / "shallow").exists():
            done: subprocess.CompletedProcess[bytes] = subprocess.run(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_GIT_SECONDS,
                check=True,
                **system.no_window(),
            )
            return done.stdout.decode().strip()
    return ""


def worktrees_of(root: Path) -> list[Path]:
    """Git lists a deleted worktree until it is pruned."""
    with suppress(OSError, ValueError):
        return [Path(each.read_text(encoding="utf-8").strip()).parent for each in root.glob(".git/worktrees/*/gitdir")]
    return []


def _is_git_folder(folder: Path) -> bool:
    return folder.name.endswith(".git") or (folder / "HEAD").is_file()


def _superproject(folder: Path) -> Repository | None:
    """For a submodule that was a clone before it was added, and so has its own git folder."""
    for parent in folder.parents:
        if is_home(parent):
            break
        if (listing := parent / ".gitmodules").is_file():
            path = re.escape(folder.relative_to(parent).as_posix())
            is_listed = re.search(rf"(?m)^[ \t]*path[ \t]*=[ \t]*{path}[ \t\r]*$", listing.read_text(encoding="utf-8"))
            return repository_at(parent) if is_listed else None
    return None


class Project(NamedTuple):
    root: str
    scope: str
    remote: str
    is_repository: bool
    first_commit: str | None = ""  # None until a folder that format 1 named has been looked at again

    def is_same_repository(self, other: "Project") -> bool:
        """Forks and projects from one template share a first commit, and two hosts may share a remote's name."""
        if self.remote and other.remote:
            return self.remote == other.remote and not _differ(self.first_commit, other.first_commit)
        return bool(self.first_commit) and self.first_commit == other.first_commit

    def is_surely_not(self, other: "Project") -> bool:
        """Another remote alone may be a new address, and another first commit alone a rewritten history."""
        return _differ(self.first_commit, other.first_commit) and not (self.remote and self.remote == other.remote)

    def was_replaced_by(self, other: "Project") -> bool:
        """Whether another repository is in its folder now. A new address alone is no sign of that."""
        if self.remote and self.remote == other.remote:
            return False
        if self.first_commit and other.first_commit:
            return self.first_commit != other.first_commit
        return _differ(self.remote, other.remote) and self.first_commit is not None  # format 1 went by the folder


class KnownAs(NamedTuple):
    """What a setting may call a project. One that is excluded stays so in a second clone, or under a new name."""

    folders: set[str]
    names: set[str]


class Scopes:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[str, Project] = {}  # by folder, the oldest first
        self._checked: set[str] = set()  # the folders that were compared with the disk
        self._first_commit = cache(first_commit_of)

    def learn(self, folders: Iterable[tuple[str, str]]) -> None:
        """Name these folders, each with its remote. Those that exist go first, as they may explain the others."""
        self._catch_up()
        new = {(cwd, remote) for cwd, remote in folders if cwd and cwd not in self._checked}
        by_path_alone = [(cwd, each.remote) for cwd, each in self._known.items() if each.first_commit is None]
        in_order = sorted(new, key=lambda pair: (not _exists(Path(pair[0])), "worktrees" in pair[0], pair))
        for cwd, remote in (*by_path_alone, *in_order):
            if cwd not in self._checked:
                self._look_at(cwd, remote)
                self._checked.add(cwd)

    def project(self, cwd: str, remote: str) -> Project | None:
        if cwd and cwd not in self._checked:
            self.learn([(cwd, remote)])
        return self._known.get(cwd)

    def learn_from_elsewhere(self, scope: str, remote: str, first_commit: str) -> None:
        """Another machine's name for a repository. A clone here takes it, or else also answers to it."""
        self._catch_up()
        query = "SELECT 1 FROM projects WHERE scope = ?1 UNION SELECT 1 FROM former_scopes WHERE name = ?1"
        if scope in (MAIN_SCOPE, EVERYWHERE) or self._db.execute(query, (scope,)).fetchone():
            return
        theirs = Project(f"{_ELSEWHERE}/{scope}", scope, remote, True, first_commit)
        ours = (each for each in self._known.values() if each.scope != MAIN_SCOPE and each.is_same_repository(theirs))
        if same := next(ours, None):
            self._db.execute("INSERT INTO former_scopes VALUES (?, ?)", (scope, same.scope))
        else:
            self._db.execute(_SAVE, (theirs.root, *theirs))

    def name_instead_of(self, theirs: Project) -> str | None:
        """If their scope stands for another repository here, what that is to be called, the same on every machine."""
        self._catch_up()
        current = names_of(self._db, theirs.scope)[0]
        ours = [each for each in self._known.values() if each.scope == current and each.first_commit]
        if not ours or not all(map(theirs.is_surely_not, ours)):
            return None
        return current if current != theirs.scope else f"{current}-{ours[0].first_commit:.7}"

    def give_up(self, scope: str, instead: str) -> None:
        self._db.execute("DELETE FROM projects WHERE cwd = ?", (f"{_ELSEWHERE}/{scope}",))
        self._db.execute("DELETE FROM former_scopes WHERE name IN (?, ?)", (scope, instead))
        self._db.execute("UPDATE former_scopes SET scope = ? WHERE scope = ?", (instead, scope))
        self._db.execute("UPDATE projects SET scope = ? WHERE scope = ?", (instead, scope))
        self._load()

    def moved_to(self, folder: str, own: Project | None) -> Project | None:
        """The project of a session that has gone from its own to this folder. A look elsewhere changes nothing."""
        path = _as_path(folder)
        if self._find(path, "").is_repository:
            return self.project(folder, "")
        root = Path(own.root) if own and own.scope != MAIN_SCOPE else None
        is_apart = not is_home(path) and not (root and (path.is_relative_to(root) or root.is_relative_to(path)))
        may_be_one = not _exists(path) and not re.search(_NO_PLACE_OF_WORK, path.as_posix())  # on another machine
        return self.project(folder, "") if is_apart and (may_be_one or folder in self._known) else own

    def known_as(self, cwd: str, project: Project | None) -> KnownAs:
        if not project:
            return KnownAs({cwd} - {""}, set())
        roots = {project.root}
        if project.scope != MAIN_SCOPE:
            roots |= {each.root for each in self._known.values() if each.scope == project.scope}
        return KnownAs({cwd, *roots}, {*names_of(self._db, project.scope), *(Path(root).name for root in roots)})

    def by_folder(self) -> dict[str, Project]:
        """As they were last seen, with no look at the disk."""
        self._catch_up()
        return self._known

    def _catch_up(self) -> None:
        """With the folders that other processes have named."""
        if self._db.execute("SELECT count(*) FROM projects").fetchone()[0] != len(self._known):
            self._load()

    def _load(self) -> None:
        query = "SELECT cwd, root, scope, remote, is_repository, first_commit FROM projects ORDER BY rowid"
        self._known = {cwd: Project(*rest) for cwd, *rest in self._db.execute(query)}

    def _look_at(self, cwd: str, remote: str) -> None:
        known, folder = self._known.get(cwd), _as_path(cwd)
        found = self._find(folder, remote) if not known or _exists(folder) else known
        if known and not found.is_repository:  # nothing on the disk says otherwise
            found = known
        found = found._replace(first_commit=found.first_commit or "")
        if known and known._replace(scope="") == found._replace(scope=""):
            return
        with transaction(self._db):
            self._catch_up()
            project = found._replace(scope=self._scope_of(found))
            if known:
                self._follow_change(cwd, known, project)
            self._db.execute(_SAVE, (cwd, *project))
        self._known.pop(cwd, None)
        self._known[cwd] = project

    def _follow_change(self, cwd: str, earlier: Project, project: Project) -> None:
        """The folder is not what it was when it was last looked at."""
        db = self._db
        if earlier.was_replaced_by(project):  # the earlier one may turn up in another folder
            db.execute("UPDATE OR REPLACE projects SET cwd = cwd || char(10) || scope WHERE cwd = ?", (cwd,))
        elif earlier.scope not in (project.scope, MAIN_SCOPE):
            roots = [Path(each.root) for each in self._known.values() if each.scope == earlier.scope]
            if all(root.is_relative_to(project.root) for root in roots):  # else only this folder has left it
                db.execute("UPDATE projects SET scope = ? WHERE scope = ?", (project.scope, earlier.scope))
                db.execute("UPDATE former_scopes SET scope = ? WHERE scope = ?", (project.scope, earlier.scope))
                db.execute("INSERT OR REPLACE INTO former_scopes VALUES (?, ?)", (earlier.scope, project.scope))
        elif earlier.first_commit is not None:
            query = "UPDATE projects SET remote = ?, first_commit = ? WHERE root = ? AND scope = ?"
            db.execute(query, (project.remote, project.first_commit, project.root, project.scope))
        else:
            return
        self._load()

    def _find(self, folder: Path, remote: str) -> Project:
        """Its scope is yet to be chosen."""
        roots = {each.root: each for each in self._known.values() if each.is_repository}
        is_gone = not _exists(folder)
        for parent in (folder, *folder.parents) if folder.is_absolute() else ():
            if is_home(parent):  # dotfiles under git do not make everything one project
                break
            if repository := repository_at(parent):
                return self._on_disk(repository)
            known = roots.get(str(parent)) or self._known.get(str(parent))
            if known and known.is_repository and (is_gone or not _differ(known.remote, remote)):
                return known
        for root, known in roots.items():
            has_it = is_gone and any(map(folder.is_relative_to, worktrees_of(Path(root))))
            if has_it or (remote and remote == known.remote):
                return known
        return self._guess(folder, remote)

    def _on_disk(self, repository: Repository) -> Project:
        remote, root = remote_of(repository), str(repository.root)
        seen = (each for each in self._known.values() if (each.root, each.remote) == (root, remote) and remote)
        first_commit = next((each.first_commit for each in seen if each.first_commit is not None), None)
        return Project(root, "", remote, True, self._first_commit(repository) if first_commit is None else first_commit)

    def _guess(self, folder: Path, remote: str) -> Project:
        """For a folder that is gone or on another machine, by where tools put their worktrees."""
        if found := re.search(_WORKTREE_OF_AN_APP, folder.as_posix()):
            alike = {each.root for each in self._known.values() if Path(each.root).name == found[1]}
            return Project(alike.pop() if len(alike) == 1 else remote or found[1], "", remote, False)
        if (found := re.match(_WORKTREE_BESIDE, folder.as_posix())) and not is_home(Path(found[1])):
            return Project(str(Path(found[1])), "", remote, True)
        return Project(str(folder), "", remote, bool(remote))

    def _scope_of(self, found: Project) -> str:
        """That of the same repository, else that of the same folder, else a new name."""
        if is_home(Path(found.root)):
            return MAIN_SCOPE
        same = (
            each for each in self._known.values() if each.first_commit is not None and each.is_same_repository(found)
        )
        here = (
            each
            for each in reversed(self._known.values())
            if each.root == found.root and not each.was_replaced_by(found)
        )
        if match := next(chain(same, here), None):
            return match.scope
        return self._new_name(Path(found.root))

    def _new_name(self, root: Path) -> str:
        """The folder and its parent, and more of the path only if that name is taken."""
        rows = self._db.execute("SELECT scope FROM projects UNION SELECT name FROM former_scopes")
        taken = {name for (name,) in rows} | {MAIN_SCOPE, EVERYWHERE}
        rows = self._db.execute("SELECT DISTINCT program, agent FROM copies WHERE agent != ?", (MAIN_SCOPE,))
        taken |= {agent for program, agent in rows if agents.is_gateway(program)}
        parts = [re.sub(r"[^\w.@+-]+", "-", composed(part)) for part in root.parts if part != root.anchor]
        names = ("/".join(parts[-length:]) for length in range(1 if is_home(root.parent) else 2, len(parts) + 2))
        numbered = (f"{'/'.join(parts[-2:])}-{number}" for number in count(2))
        return next(name for name in chain(names, numbered) if name not in taken) or MAIN_SCOPE


def gateway_scope(agent: str) -> str:
    return f"{agent}-agent" if agent == EVERYWHERE else agent


def names_of(db: sqlite3.Connection, scope: str) -> list[str]:
    """Every scope that this project's facts may have: its own, and then those that it has taken in."""
    row = db.execute("SELECT scope FROM former_scopes WHERE name = ?", (scope,)).fetchone()
    current = row[0] if row else scope
    return [current, *(name for (name,) in db.execute("SELECT name FROM former_scopes WHERE scope = ?", (current,)))]


def _exists(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        return folder.exists()
    return False


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def _as_path(cwd: str) -> Path:
    return Path(cwd.replace("\\", "/"))
