"""What git's own files say of a folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_HOME = r"(?:/home/[^/]+|/Users/[^/]+|/root|[A-Za-z]:/Users/[^/]+|[A-Za-z]:/?|/)"
_REMOTE = r'\[remote "([^"\n]*)"\][^\[]*?^[ \t]*url[ \t]*=[ \t]*([^\n]*)'
_LOCAL_ADDRESS = r"[/.~\\]|file:|[A-Za-z]:[/\\]"
_GIT_SECONDS = 3  # a longer history goes by its remote alone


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
            done = subprocess.run(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_GIT_SECONDS,
                check=True,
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
