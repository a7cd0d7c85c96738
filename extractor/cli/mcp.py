"""`extractor mcp`"""

import argparse

from extractor.cli.command import Output, open_workspace
from extractor.core.errors import UsageError
from extractor.serve.mcp_server import serve

EXAMPLES = """\
  claude mcp add --scope user memory -- /path/to/extractor mcp --workspace /path/to/workspace
  codex mcp add memory -- /path/to/extractor mcp --workspace /path/to/workspace"""
BLANK: dict[str, object] = {}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> Output:
    if args.format == "json":
        raise UsageError("`extractor mcp` speaks only MCP on stdout. Leave out --format.")
    serve(open_workspace(args))
    return Output("")
