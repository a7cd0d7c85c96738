"""Turns AI agents' transcripts into checked, cited facts. Only the names in `__all__` are public."""

from importlib import import_module

TYPE_CHECKING = False  # `typing` is slow to import, and until the entry points run, Ctrl-C gives a traceback
if TYPE_CHECKING:
    from extractor.api import extract
    from extractor.core.errors import ExtractorError, UsageError
    from extractor.core.records import Fact, Rejection
    from extractor.jobs.report import Report

__all__ = ["ExtractorError", "Fact", "Rejection", "Report", "UsageError", "extract"]

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "extract": "api",
    "Report": "jobs.report",
    "Fact": "core.records",
    "Rejection": "core.records",
    "ExtractorError": "core.errors",
    "UsageError": "core.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'extractor' has no attribute {name!r}")
    return getattr(import_module(f"extractor.{_HOMES[name]}"), name)
