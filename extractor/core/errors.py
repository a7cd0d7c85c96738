"""Failures that a user can act on. Each message names the thing, the cause and the fix."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from extractor.core.workspace import Workspace


class ExtractorError(Exception):
    """The work failed, in whole or in part."""


class UsageError(ExtractorError):
    """The call or the settings are wrong."""


class BudgetExceeded(ExtractorError):
    """What is left of today's cap cannot pay for the request."""


class DownloadError(ExtractorError):
    """A model's files are not on this machine and could not be fetched."""


# What can go wrong without a bug of ours. `explain` has words for each.
FAILURES = (ExtractorError, OSError, sqlite3.Error)
_STORE_FAULT = "Cannot use the workspace's store"


def explain(error: BaseException, workspace: "Workspace | None") -> str:
    """One message with the cause and the fix, for the store's and the disk's errors too.

    SQLite's errors name no file, and only the workspace knows where its store is.
    """
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            fix = "Another program holds it. Close that program and run again."
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            fix = "It is damaged. Run `extractor doctor --fix`, which rebuilds it and keeps what can still be read."
        else:
            fix = "Check the folder's permissions and the free disk space, or run `extractor doctor`."
        where = f", {workspace.store}" if workspace else ""
        return f"{_STORE_FAULT}{where}: {error}. {fix}"
    if isinstance(error, OSError):
        place = error.filename or "a file"
        return f"Cannot use {place}: {error.strerror or error}. Check its permissions and the free disk space."
    return str(error)


def is_past(recorded: str) -> bool:
    """Whether an error that was read from the store is over: a Ctrl-C, or a fault of that very store."""
    return recorded.startswith(_STORE_FAULT) or recorded.endswith(f"{KeyboardInterrupt.__name__}.")


@contextmanager
def noting_failure(errors: list[str], job: str, workspace: "Workspace") -> Iterator[None]:
    """Add whatever ends a job to its errors. A wrong call, an interrupt and a bug are raised as well."""
    try:
        yield
    except UsageError as error:
        errors.append(str(error))
        raise
    except FAILURES as error:
        errors.append(explain(error, workspace))
    except BaseException as error:
        errors.append(f"The {job} was ended by {type(error).__name__}.")
        raise
