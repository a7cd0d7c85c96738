"""Starts MemPalace's MCP server and calls its tools."""

import json
import os
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from extractor.collect.redact import redact
from extractor.core.errors import ExtractorError

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client

Call = Callable[..., dict[str, Any]]  # call(tool, **arguments), without the prefix `mempalace_`


class Down(ExtractorError):
    """The server did not start, has died, or does not answer."""


class Refused(ExtractorError):
    """The server answered that it would not or could not."""


@contextmanager
def connect(command: Sequence[str], seconds: float) -> Iterator[Call]:
    """The server ends with the block. `seconds` is how long any one answer may take."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, MCPError, StdioServerParameters, stdio_client

    # The whole environment, as in a shell: MemPalace's own settings and its model's download depend on it.
    server = StdioServerParameters(command=_program(command[0]), args=list(command[1:]), env=dict(os.environ))
    with tempfile.TemporaryFile("w+", errors="replace") as chatter, start_blocking_portal() as portal:
        errors: Any = chatter  # on Windows a wrapper, of which only the descriptor is used
        opened = Client(stdio_client(server, errors), read_timeout_seconds=seconds, mode="legacy")
        with ExitStack() as stack:
            try:
                client = stack.enter_context(portal.wrap_async_context_manager(opened))
            except* (OSError, MCPError, RuntimeError, ValueError) as failures:
                chatter.seek(0)
                said = chatter.read().strip().rpartition("\n")[2]
                raise Down(redact(f"{command[0]} did not start: {_first(failures)}. {said}".strip(". "))) from None
            try:
                yield partial(_call, portal, client)
            finally:
                stack.close()  # as if all went well, or the client would wrap the block's own error in groups


def _program(name: str) -> str:
    """The extra installs it beside this program, in a folder that a scheduler's PATH lacks."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")])
    if found := shutil.which(os.path.expanduser(name), path=path):  # noqa: PTH111 (a Path would drop "./")
        return found
    raise Down(f"{name} was not found. Install dreaming-extractor[mempalace], or correct the setting `mempalace`")


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _call(portal: "BlockingPortal", client: "Client", tool: str, **arguments: object) -> dict[str, Any]:
    from mcp import MCPError
    from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT, TextContent

    try:
        result = portal.call(client.call_tool, f"mempalace_{tool}", arguments)
        text = "".join(block.text for block in result.content if isinstance(block, TextContent))
        payload = {"error": text} if result.is_error else dict(json.loads(text))
    except MCPError as error:
        raise (Down if error.code in (CONNECTION_CLOSED, REQUEST_TIMEOUT) else Refused)(f"{tool}: {error}") from error
    except (ValueError, TypeError, RuntimeError) as error:
        raise Down(f"{tool}: the answer is not MemPalace's") from error
    if payload.get("error") or payload.get("success") is False:  # most failures are not marked as errors
        raise Refused(f"{tool}: {payload.get('error') or payload.get('reason')}")
    return payload
