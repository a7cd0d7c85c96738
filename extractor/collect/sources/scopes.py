"""One name for a project. A project is its repository, wherever its folder is and also after that is deleted."""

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
from extractor.collect.sources import repositories
from extractor.collect.sources.repositories import Repository, is_home
from extractor.core.database import transaction
from extractor.core.records import EVERYWHERE, MAIN_SCOPE

# In each, the group is the repository: its path, or only its name.
_WORKTREE_BESIDE = r"(.*?[^/])(?:/\.claude/worktrees|/\.worktrees|[./-]worktrees)/[^/]"
_WORKTREE_OF_AN_APP = r"/\.(?:codex/worktrees/[^/]+|cursor/worktrees|claude-worktrees)/([^/]+)"
_SPEAKERS = ("", "user", "owner", "agent", "assistant")  # what facts call those who talk, whatever a project is called
_NO_PLACE_OF_WORK = r"(?i)^/(?:private|var|etc|usr|opt)(?:/|$)|/(?:\.[^/]*|te?mp|Downloads)(?:/|$)"
# Words that life outside software has little use for, unlike `app`, `service`, `test` or `release`.
_SOFTWARE = (
    r"\b(?:(?:api|sdk|cli|ci|db|database|schema|cache|server|backend|frontend|endpoint|webhook|cron|repo|repository"
    r"|codebase|linter|compiler|framework|runtime|config|commit|pull request|(?:unit|integration|e2e) test|docker"
    r"|kubernetes|python|typescript|javascript|node|npm|pnpm|redis|git|github)s?|deploy\w*|staging|port \d+|test suite"
    r"|postgres\w*|\w*sql\w*)\b"
)
_SAVE = (
    "INSERT OR REPLACE INTO projects (cwd, root, scope, remote, is_repository, first_commit) VALUES (?, ?, ?, ?, ?, ?)"
)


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
        self._first_commit = cache(repositories.first_commit_of)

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
            if repository := repositories.repository_at(parent):
                return self._on_disk(repository)
            known = roots.get(str(parent)) or self._known.get(str(parent))
            if known and known.is_repository and (is_gone or not _differ(known.remote, remote)):
                return known
        for root, known in roots.items():
            has_it = is_gone and any(map(folder.is_relative_to, repositories.worktrees_of(Path(root))))
            if has_it or (remote and remote == known.remote):
                return known
        return self._guess(folder, remote)

    def _on_disk(self, repository: Repository) -> Project:
        remote, root = repositories.remote_of(repository), str(repository.root)
        seen = (each for each in self._known.values() if (each.root, each.remote) == (root, remote) and remote)
        first_commit = next((each.first_commit for each in seen if each.first_commit is not None), None)
        return Project(root, "", remote, True, self._first_commit(repository) if first_commit is None else first_commit)

    def _guess(self, folder: Path, remote: str) -> Project:
        """For a folder that is gone or on another machine, by where tools put their worktrees."""
        if found := re.search(_WORKTREE_OF_AN_APP, folder.as_posix()):
            namesakes = {each.root for each in self._known.values() if Path(each.root).name == found[1]}
            return Project(namesakes.pop() if len(namesakes) == 1 else remote or found[1], "", remote, False)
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


def names_of(db: sqlite3.Connection, scope: str) -> list[str]:
    """Every scope that this project's facts may have: its own, and then those that it has taken in."""
    row = db.execute("SELECT scope FROM former_scopes WHERE name = ?", (scope,)).fetchone()
    current = row[0] if row else scope
    return [current, *(name for (name,) in db.execute("SELECT name FROM former_scopes WHERE scope = ?", (current,)))]


def project_named_in(db: sqlite3.Connection, text: str) -> str | None:
    """The scope of the one known project that these words name."""
    return ProjectNames(db).named_in(text)


class ProjectNames:
    """Many a project is called by an ordinary word, and "I went to the shop" must not enter the project `shop`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._subjects = cache(self._subjects_in)
        self._scopes: dict[str, set[str]] = {}  # by name
        query = (
            "SELECT DISTINCT scope, root, remote FROM projects "
            "WHERE is_repository OR EXISTS (SELECT 1 FROM facts WHERE facts.scope = projects.scope)"
        )
        for scope, root, remote in db.execute(query):
            for name in (scope, scope.rpartition("/")[2], Path(root).name, remote, remote.rpartition("/")[2]):
                if name.casefold() not in _SPEAKERS and scope != MAIN_SCOPE:
                    self._scopes.setdefault(composed(name).casefold(), set()).add(scope)

    def of(self, scope: str) -> list[str]:
        return [name for name, scopes in self._scopes.items() if scope in scopes]

    def called(self, name: str) -> set[str]:
        return self._scopes.get(composed(name).casefold(), set())

    def named_in(self, text: str) -> str | None:
        words = _plain(text)
        named = [scopes for name, scopes in self._scopes.items() if name in words and self._is_named(name, words)]
        found = set.intersection(*named) if named else set()
        return found.pop() if len(found) == 1 else None

    def _is_named(self, name: str, words: str) -> bool:
        """A plain word needs a sign that the project is meant. Any other name counts anywhere."""
        written = re.escape(name)
        alone = rf"(?<![\w/.@-]){written}(?![\w/@-]|\.\w)"
        if not (name.isalpha() or name.isdigit()):
            return re.search(alone, words) is not None
        kinds = "repo|repository|codebase"
        if re.search(rf"{alone} (?:{kinds})\b|(?:^|\bthe ){alone} project\b|\b(?:{kinds}|project) {alone}", words):
            return True
        if not re.search(rf"^{alone}|\bthe {alone}", words):
            return f"`{name}`" in words
        subjects = (each for scope in self._scopes[name] for each in self._subjects(scope) if each != f"{name} ")
        is_known = any(name in each and f"{words} ".startswith(each) for each in subjects)
        has_company = any(not each.isalnum() and each in words for each in self._scopes)  # another project's name
        return is_known or has_company or re.search(_SOFTWARE, re.sub(alone, "", words)) is not None

    def _subjects_in(self, scope: str) -> list[str]:
        rows = self._db.execute("SELECT DISTINCT subject FROM facts WHERE scope = ?", (scope,))
        return [f"{_plain(subject)} " for (subject,) in rows]


def _plain(text: str) -> str:
    return composed(text).casefold().replace("’", "'").removeprefix("the ")


def _exists(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        return folder.exists()
    return False


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def _as_path(cwd: str) -> Path:
    return Path(cwd.replace("\\", "/"))
