"""What `init` offers to put into the agents that a memory serves."""

import json
import shlex
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import Template

from extractor.collect.conversation.own_runs import SKILL
from extractor.core.workspace import Workspace
from extractor.llm.prompts import load_prompt
from extractor.setup import launcher
from extractor.setup.agents import CLAUDE_CODE, CODEX, OPENCLAW, Agent
from extractor.setup.pieces import Block, Hooks, JsonServer, Piece, Skill, TomlServer

PARTS = ("schedule", "block", "skill", "mcp", "hooks", "gitignore")  # what --skip takes
# How the lines of the model's prompt begin that the skill repeats for a host agent.
_SHARED_RULES = ("Include:", "Leave out:", "Each fact must", "because:", "kind:", "confidence:", "until:")
_IGNORED = "/memory/learned.md\n/memory/instincts.md"  # the other folders ignore themselves


def offers(workspace: Workspace, agents: list[Agent], project: Path | None) -> Iterator[tuple[str, Piece]]:
    """Each with its name among the PARTS. Agents that share a folder give the same piece."""
    root = workspace.root
    for agent in agents:
        program = "OpenClaw" if agent.program == OPENCLAW else agent.name
        label = f"a pointer to the memory in {agent.instructions}"
        yield "block", Block(label, str(root), str(agent.instructions), _pointer(workspace, agent), "<!-- {} -->")
        folder = agent.folder / "skills" / SKILL
        yield "skill", Skill(f"the skill {folder}", str(root), str(folder), _skill_files(root))
        if agent.servers:
            yield "mcp", _server(f"{program}'s MCP server in {agent.servers}", root, agent)
        if agent.program == CLAUDE_CODE:
            # A project's settings.json is shared with other people, whose paths differ.
            path = project / ".claude" / "settings.local.json" if project else agent.folder / "settings.json"
            yield "hooks", Hooks(f"Claude Code's hooks in {path}", str(root), str(path), launcher.command("hook", root))
    if any((folder / ".git").exists() for folder in (root, *root.parents)):
        path = root / ".gitignore"
        yield "gitignore", Block(f"the memory's files in {path}", str(root), str(path), _IGNORED, "# {}")


def _server(label: str, root: Path, agent: Agent) -> Piece:
    about = label, str(root), str(agent.servers), launcher.command("mcp", root)
    if agent.program == CODEX:
        return TomlServer(*about)
    if agent.program == CLAUDE_CODE:
        return JsonServer(*about, section=["mcpServers"], json5=False)
    return JsonServer(*about, section=["mcp", "servers"], json5=True)


def _pointer(workspace: Workspace, agent: Agent) -> str:
    indexed = agent.program == OPENCLAW and agent.folder.resolve() == workspace.root.resolve()
    tool = "`memory_search`" if indexed else "the `recall` tool, if you have it,"
    return _fill(
        "pointer.md",
        learned=str(workspace.learned),
        instincts=str(workspace.instincts),
        tool=tool,
        recall=shlex.join(launcher.command("recall", workspace.root)),
    ).strip()


def _skill_files(root: Path) -> dict[str, str]:
    commands = {name: launcher.command(name, root) for name in ("collect", "budget")}
    rules = [line for line in load_prompt("extract.txt").splitlines() if line.startswith(_SHARED_RULES)]
    text = _fill(
        "skill.md",
        name=SKILL,
        rules="\n".join(f"- {rule}" for rule in rules),
        extractor=shlex.join(launcher.program()),
        workspace=shlex.join(["--workspace", str(root)]),
    )
    scripts = {
        f"scripts/{name}.py": _fill("script.txt", name=name, command=json.dumps(words, ensure_ascii=False))
        for name, words in commands.items()
    }
    return {"SKILL.md": text, **scripts}


def _fill(template: str, /, **values: str) -> str:
    return Template((files(__package__) / "templates" / template).read_text(encoding="utf-8")).substitute(values)
