"""Committing the memory's own files, pulling and pushing.

A merge is made aside, in an index of its own, and the branch is then only moved forward. So nothing is ever half done,
and the user's other work, staged or not, stays as it is. No commit of theirs is ever pushed.
"""

import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Self

from extractor.collect.redact import redact
from extractor.collect.scopes import is_home
from extractor.core import files, locks
from extractor.core.errors import ExtractorError
from extractor.core.terminal import one_line
from extractor.core.workspace import Workspace
from extractor.memory import learned_file
from extractor.memory.shared import log

_SECONDS = 120
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")  # as set inside a hook of git's
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_IDENTITY = {"user.name": "Dreaming Extractor", "user.email": "extractor@localhost"}  # where git has none
_REBUILT = ("learned.md", "instincts.md", ".forgotten", ".projects")  # committed only if the user tracks them
_SHARE, _MERGE = "Share the memory's changes", "Merge the memory's changes"  # our commits' messages
_THEIRS = "3"  # a stage of git's index


class GitFailed(ExtractorError):
    """The memory on this machine is in order, but it could not be passed on."""


class Repository:
    def __init__(self, workspace: Workspace, top: Path) -> None:
        self._workspace, self._top = workspace, top
        self._logs = files.followed(workspace.logs).relative_to(top).as_posix()
        self._rebuilt = [str(PurePosixPath(self._logs).with_name(name)) for name in _REBUILT]
        self._branch = self._ask("symbolic-ref", "--short", "HEAD")
        remotes = self._ask("remote").split()
        chosen = self._ask("config", f"branch.{self._branch}.remote")
        self.remote = next((name for name in (chosen, "origin", *remotes) if name in remotes), None)
        self._upstream = self._ask("config", f"branch.{self._branch}.merge") or f"refs/heads/{self._branch}"

    @classmethod
    def around(cls, workspace: Workspace) -> Self | None:
        """None unless the memory is in a repository that has a remote, and does not ignore the logs.

        One of dotfiles, in the home folder, is often public and not meant.
        """
        above = takewhile(lambda each: not is_home(each), files.followed(workspace.logs).parents)
        top = next((each for each in above if (each / ".git").exists()), None)
        found = cls(workspace, top) if top else None
        return found if found and found.remote and not found._is_ignored() else None

    def __str__(self) -> str:
        return f"the git remote {self.remote} of {self._top}"

    def obstacle(self) -> str | None:
        """What keeps us from committing, with the fix."""
        folder = self._top / self._git("rev-parse", "--git-dir")
        if any((folder / name).exists() for name in _UNFINISHED) or self._git("ls-files", "--unmerged"):
            return f"A merge or rebase is under way in {self._top}. Finish or abort it. learned.md is mended already."
        return None if self._branch else f"{self._top} is on no branch. Check one out."

    def fetch(self) -> str | None:
        """The remote's commit, or None while it lacks this branch."""
        if not self._git("ls-remote", str(self.remote), self._upstream):
            return None
        self._git("fetch", "--quiet", "--no-recurse-submodules", str(self.remote), self._upstream)
        return self._git("rev-parse", "FETCH_HEAD")

    def commit(self, theirs: str | None = None) -> bool:
        """Returns False if there was nothing to commit."""
        tracked = set(self._paths("ls-files", "-z", "--", *self._rebuilt))
        if theirs:  # git would not overwrite ours otherwise
            coming = self._paths("ls-tree", "-z", "--name-only", theirs, "--", *self._rebuilt)
            tracked |= {path for path in coming if (self._top / path).exists()}
        known = self._paths("ls-files", "-z", "--cached", "--others", "--", self._logs)
        paths = [*tracked, *(path for path in known if log.key_in(Path(path)))]
        if paths:
            self._git("update-index", "--add", "--remove", "-z", "--stdin", input="\0".join(paths) + "\0")
        changed = self._paths("diff", "--cached", "--name-only", "--no-renames", "-z", "--", self._logs, *tracked)
        if changed:
            only = "--only", "--pathspec-from-file=-", "--pathspec-file-nul"
            options = "--quiet", "--no-verify", "--no-gpg-sign", f"--message={_SHARE}"
            self._git(*self._identity(), "commit", *options, *only, input="\0".join(changed))
        return bool(changed)

    def merge(self, theirs: str) -> None:
        ours = self._ask("rev-parse", "--verify", "HEAD")
        base = ours and self._ask("merge-base", ours, theirs)
        if base == theirs:
            return
        if ours and not base and not self._is_only_memory(ours):
            raise GitFailed(f"{self._top} and {self.remote} have no commit in common. Merge them once yourself.")
        self._git(
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            self._joined(base, ours, theirs) if base != ours else theirs,
        )

    def push(self, theirs: str | None) -> bool:
        """Returns False if there was nothing to push."""
        head = self._ask("rev-parse", "--verify", "HEAD")
        if head in ("", theirs):
            return False
        if self._holds_users_work(f"{theirs}..{head}" if theirs else head):
            if not theirs:
                raise GitFailed(
                    f"{self.remote} has no branch {self._branch}, and pushing it would publish your own commits. "
                    "Push it once yourself, or check out the branch that your machines share."
                )
            head = self._memory_alone(head, theirs)
        if head != theirs:
            options = "--quiet", "--no-follow-tags", "--recurse-submodules=no"
            self._git("push", *options, str(self.remote), f"{head}:{self._upstream}")
            with locks.named_lock(self._workspace, locks.WRITE):
                self.merge(head)  # so that the user's own push is a plain step forward
        return head != theirs

    def _holds_users_work(self, commits: str) -> bool:
        """A message proves nothing, as the user may have amended a commit of ours."""
        if self._git("rev-list", "-1", "--invert-grep", "-F", f"--grep={_SHARE}", f"--grep={_MERGE}", commits, "--"):
            return True
        options = "--stdin", "--root", "-r", "-c", "--no-commit-id", "--name-only", "-z"
        changed = self._paths("diff-tree", *options, input=self._git("rev-list", commits, "--") + "\n")
        return not all(map(self._is_ours, changed))

    def _memory_alone(self, head: str, theirs: str) -> str:
        """A commit on top of theirs with only our changes to the memory's files, or theirs if there are none."""
        shared = self._paths("ls-tree", "-z", "--name-only", theirs, "--", *self._rebuilt)
        rows = self._paths("diff-tree", "-r", "-z", theirs, head, "--", self._logs, *shared)
        if not rows:
            return theirs
        changes = ((about.split(), path) for about, path in zip(rows[::2], rows[1::2], strict=True))
        listed = "".join(f"{mode} {blob}\t{path}\0" for (_, mode, _, blob, _), path in changes)  # mode 0 removes
        with self._index_aside() as index:
            self._git("read-tree", theirs, **index)
            self._git("update-index", "-z", "--index-info", input=listed, **index)
            return self._commit_of(self._git("write-tree", **index), _SHARE, theirs)

    def _joined(self, base: str, ours: str, theirs: str) -> str:
        """A commit that merges the two."""
        with self._index_aside() as index:
            self._git("read-tree", "-i", "-m", "--aggressive", base or self._git("mktree"), ours, theirs, **index)
            sides = defaultdict[str, dict[str, str]](dict)
            for row in self._paths("ls-files", "-z", "--unmerged", **index):
                about, _, path = row.partition("\t")
                mode_and_blob, _, stage = about.rpartition(" ")
                sides[path][stage] = mode_and_blob
            if others := [path for path in sides if not self._is_ours(path)]:
                raise GitFailed(f"{others[0]} has changed both here and on {self.remote}. Pull once yourself.")
            chosen = (f"{stages.get(_THEIRS) or stages['2']}\t{path}\0" for path, stages in sides.items())
            self._git("update-index", "-z", "--index-info", input="".join(chosen), **index)
            tree = self._git("write-tree", **index)
        if _THEIRS in sides.get(self._rebuilt[0], ()) and (content := learned_file.read(self._workspace.learned)):
            # Theirs takes its place, and is brought up to the store. This keeps the prose that only ours has.
            files.replace_file(self._workspace.learned.with_name("learned.sync-conflict-git.md"), content)
        return self._commit_of(tree, _MERGE, ours, theirs)

    @contextmanager
    def _index_aside(self) -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory(dir=self._workspace.private) as folder:
            yield {"GIT_INDEX_FILE": str(Path(folder) / "index")}

    def _commit_of(self, tree: str, message: str, *parents: str) -> str:
        options = "--no-gpg-sign", "-m", message, *(word for parent in parents for word in ("-p", parent))
        return self._git(*self._identity(), "commit-tree", *options, tree)

    def _is_ours(self, path: str) -> bool:
        return path in self._rebuilt or path.startswith(f"{self._logs}/")

    def _is_only_memory(self, commit: str) -> bool:
        """As when two machines both began with an empty remote."""
        return all(map(self._is_ours, self._paths("ls-tree", "-r", "-z", "--name-only", commit)))

    def _is_ignored(self) -> bool:
        return bool(self._ask("--no-literal-pathspecs", "check-ignore", "--no-index", "--", f"{self._logs}/entry.json"))

    def _identity(self) -> list[str]:
        missing = (name for name in _IDENTITY if not self._ask("config", name))
        return [word for name in missing for word in ("-c", f"{name}={_IDENTITY[name]}")]

    def _paths(self, *words: str, **variables: str) -> list[str]:
        return [path for path in self._git(*words, **variables).split("\0") if path]

    def _ask(self, *words: str) -> str:
        """For a question to which git answers no by failing."""
        done = self._run(words, "", {})
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def _git(self, *words: str, input: str = "", **variables: str) -> str:
        done = self._run(words, input, variables)
        if done.returncode:
            said = one_line(redact(done.stderr.decode(errors="replace")), 400)
            raise GitFailed(f"git failed in {self._top}: {said}")
        return os.fsdecode(done.stdout).rstrip("\r\n")

    def _run(
        self, words: Sequence[str], input: str, variables: Mapping[str, str]
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
        try:
            return subprocess.run(
                ["git", "--literal-pathspecs", *words],
                cwd=self._top,
                env=inherited | _NO_PROMPTS | dict(variables),
                input=os.fsencode(input),
                capture_output=True,
                timeout=_SECONDS,
                start_new_session=True,  # with no terminal, ssh cannot ask on it
                check=False,
            )
        except FileNotFoundError as error:
            raise GitFailed(f"{self._top} is a git repository, but git is not on the PATH. Install it.") from error
        except subprocess.TimeoutExpired as error:
            raise GitFailed(f"git gave no answer in {self._top} within {_SECONDS} seconds.") from error
