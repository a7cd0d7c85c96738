"""Which known project some words name."""

import re
import sqlite3
from functools import cache
from pathlib import Path

from extractor.agents.shared.names import composed
from extractor.core.records import MAIN_SCOPE

_SPEAKERS = ("", "user", "owner", "agent", "assistant")  # what facts call those who talk, whatever a project is called
# Words that life outside software has little use for, unlike `app`, `service`, `test` or `release`.
_SOFTWARE = (
    r"\b(?:(?:api|sdk|cli|ci|db|database|schema|cache|server|backend|frontend|endpoint|webhook|cron|repo|repository"
    r"|codebase|linter|compiler|framework|runtime|config|commit|pull request|(?:unit|integration|e2e) test|docker"
    r"|kubernetes|python|typescript|javascript|node|npm|pnpm|redis|git|github)s?|deploy\w*|staging|port \d+|test suite"
    r"|postgres\w*|\w*sql\w*)\b"
)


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
