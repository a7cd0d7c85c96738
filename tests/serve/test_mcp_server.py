import asyncio
import json
import os
import subprocess
import sys
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from extractor.core.workspace import Workspace
from extractor.memory import vectors
from extractor.serve import mcp_server
from tests.support.cli import spawn
from tests.support.nights import DAY, told


def connect(nights):
    arguments = ["-m", "extractor", "mcp", "--workspace", str(nights.root)]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)))


async def objects(client, query, **more):
    answer = await client.call_tool("recall", {"query": query, **more})
    return [fact["object"] for fact in answer.structured_content["facts"]]


def test_the_tools_answer_as_the_commands_do_and_change_no_fact(nights, port_model):
    nights.talk("s1", told("staging API", 8080))
    nights.run("extract", "--date", DAY)
    before = nights.learned

    async def session():
        async with connect(nights) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
                "recall": True,
                "why": True,
                "brief": True,
                "remember": False,
            }
            found = await client.call_tool("recall", {"query": "staging port?"})
            assert found.content[0].text + "\n" == nights.run("recall", "staging port?").out
            assert found.structured_content == {"facts": nights.json("recall", "staging")["facts"]}
            why = await client.call_tool("why", {"fact": found.structured_content["facts"][0]["id"]})
            assert "«port 8080»" in why.content[0].text
            assert why.structured_content["surfaced"] == 3
            assert (await client.call_tool("brief", {})).content[0].text + "\n" == nights.run("brief").out

            wrong = await client.call_tool("recall", {"query": "staging", "as_of": "soon"})
            assert wrong.is_error and "'soon' is not a date" in wrong.content[0].text
            assert await objects(client, "staging", as_of="2026-04-13") == []

    asyncio.run(session())
    assert nights.learned == before


@pytest.mark.models
def test_it_sees_new_facts_and_edits_while_it_runs(nights, port_model, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    path = nights.root / "memory" / "learned.md"

    async def session():
        async with connect(nights) as client:
            assert await objects(client, "staging") == []
            nights.talk("s1", told("staging API", 8080))
            nights.run("extract", "--date", DAY)
            assert await objects(client, "staging") == ["port 8080"]
            path.write_text(nights.learned.replace("8080", "8081") + "[the physician] [prescribed] [antibiotics]\n")
            assert await objects(client, "staging") == ["port 8081"]
            assert await objects(client, "medicine from my doctor") == ["antibiotics"]

    asyncio.run(session())


@pytest.mark.models
def test_it_indexes_while_it_is_idle(workspace, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    monkeypatch.setattr(mcp_server, "_IDLE_SECONDS", 0)
    monkeypatch.setattr(mcp_server, "_GREETING_SECONDS", 0)
    workspace.learned.parent.mkdir(parents=True)
    workspace.learned.write_text("".join(f"[worker {number}] [runs on] [host {number}]\n" for number in range(40)))

    async def idle(tools):
        memory = tools.open().memory
        indexing = asyncio.create_task(tools.index_when_idle())
        left = [len(vectors.missing(memory.db))]
        while left[-1] and not indexing.done():
            await asyncio.sleep(0)
            left.append(len(vectors.missing(memory.db)))
        return sorted(set(left))

    with closing(mcp_server.Tools(Workspace.open(workspace.root))) as tools:
        assert asyncio.run(asyncio.wait_for(idle(tools), 60)) == [0, 8, 40]


def test_stdout_holds_only_the_protocol_and_it_ends_with_stdin(nights):
    (nights.root / "memory").mkdir()
    (nights.root / "memory" / "learned.md").write_text("[Ada] [likes] [tea] | confidence: lots\n")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    server = spawn("mcp", "--workspace", nights.root, stdin=subprocess.PIPE)
    print(
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=server.stdin, flush=True
    )
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "dreaming-extractor"
    call = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "brief", "arguments": {}}}
    for message in {"jsonrpc": "2.0", "method": "notifications/initialized"}, call:
        print(json.dumps(message), file=server.stdin, flush=True)
    assert json.loads(server.stdout.readline())["result"]["isError"] is False
    out, err = server.communicate(timeout=60)
    assert (server.returncode, out) == (0, "")
    assert "confidence: lots" in err


def test_it_answers_with_the_error_of_a_broken_store_and_goes_on_after_the_repair(nights):
    store = Workspace.open(nights.root).store
    (nights.root / "memory").mkdir()
    (nights.root / "memory" / "learned.md").write_text("[Ada] [likes] [tea]\n")
    nights.run("status")
    store.write_bytes(b"not a database" * 1000)

    async def session():
        async with connect(nights) as client:
            broken = await client.call_tool("brief", {})
            assert broken.is_error and "doctor --fix" in broken.content[0].text
            nights.run("doctor", "--fix")
            assert await objects(client, "Ada") == ["tea"]

    asyncio.run(session())
