"""What `init` offers to put into the agents that a memory serves."""

import json
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template

from extractor import agents
from extractor.agents.shared.agent import Installation, McpSettings
from extractor.agents.shared.hooks import COMMAND, HookSettings, Plugin
from extractor.agents.shared.names import SKILL
from extractor.core import system
from extractor.core.workspace import Workspace
from extractor.llm.prompts import load_prompt
from extractor.setup import launcher
from extractor.setup.additions import (
    Addition,
    Block,
    Hooks,
    JsonServer,
    ListedPlugin,
    PluginFiles,
    Skill,
    TomlServer,
    YamlServer,
)

PARTS = ("schedule", "block", "skill", "mcp", "hooks", "gitignore")  # what --skip takes
# How the lines of the model's prompt begin that the skill repeats for a host agent.
_SHARED_RULES = ("Include:", "Leave out:", "Each fact must", "because:", "kind:", "confidence:", "until:")
_IGNORED = "/memory/learned.md\n/memory/instincts.md\n/memory/.projects"  # the other folders ignore themselves


def offers(workspace: Workspace, installed: list[Installation], project: Path | None) -> Iterator[tuple[str, Addition]]:
    """Each with its name among the PARTS. Agents that share a folder give the same addition."""
    root = workspace.root
    for agent in installed:
        if agent.instructions:
            label = f"a pointer to the memory in {agent.instructions}"
            yield "block", Block(label, str(root), str(agent.instructions), _pointer(workspace, agent), "<!-- {} -->")
        folder = agent.folder / "skills" / SKILL
        yield "skill", Skill(f"the skill {folder}", str(root), str(folder), _skill_files(root))
        if agent.mcp:
            yield "mcp", _server(f"{_title(agent)}'s MCP server in {agent.mcp.path}", root, agent.mcp)
        if hooks := hooks_for(agent, root, launcher.command("hook", root), project):
            yield "hooks", hooks
    if any((folder / ".git").exists() for folder in (root, *root.parents)):
        path = root / ".gitignore"
        yield "gitignore", Block(f"the memory's files in {path}", str(root), str(path), _IGNORED, "# {}")


def hooks_for(agent: Installation, root: Path, command: list[str], project: Path | None) -> Hooks | PluginFiles | None:
    """With a project, only where the agent has a private place for that project's hooks."""
    way = agent.hooks
    if isinstance(way, HookSettings) and (way.in_project or not project):
        path = project / way.in_project if project else way.path
        described = agents.named(agent.program)
        whose = ["--agent", agent.program] if described and described.dialect else []
        return Hooks(
            f"{_title(agent)}'s hooks in {path}",
            str(root),
            str(path),
            command,
            events=[hook.event for hook in way.hooks],
            timeouts={hook.event: hook.timeout for hook in way.hooks},
            arguments={hook.event: [*hook.arguments, *whose] for hook in way.hooks if hook.arguments or whose},
            json5=way.json5,
            flat=way.flat,
        )
    if not isinstance(way, Plugin) or project:
        return None
    texts = {name: text.replace(COMMAND, json.dumps(command, ensure_ascii=False)) for name, text in way.files.items()}
    kind = ListedPlugin if way.entry and way.entry.is_listed else PluginFiles
    plugin = kind(f"{_title(agent)}'s plugin {way.folder}", str(root), str(way.folder), texts, command)
    if not (entry := way.entry):
        return plugin
    return replace(
        plugin,
        label=f"{plugin.label}, turned on in {entry.path}",
        settings=str(entry.path),
        keys=list(entry.keys),
        entry=dict(entry.value),
        allow_list=list(entry.allow_list),
    )


def _title(agent: Installation) -> str:
    return next(each.title for each in agents.every() if each.program == agent.program)


def _server(label: str, root: Path, settings: McpSettings) -> Addition:
    command = launcher.command("mcp", root)
    about = label, str(root), str(settings.path), command
    if settings.syntax == "toml":
        return TomlServer(*about, table=settings.section[0])
    kind = YamlServer if settings.syntax == "yaml" else JsonServer
    return kind(*about, list(settings.section), settings.syntax == "json5", settings.entry(command))


def _pointer(workspace: Workspace, agent: Installation) -> str:
    indexed = agent.search_tool and agent.folder.resolve() == workspace.root.resolve()
    tool = f"`{agent.search_tool}`" if indexed else "the `recall` tool, if you have it,"
    return _fill(
        "pointer.md",
        learned=str(workspace.learned),
        instincts=str(workspace.instincts),
        tool=tool,
        recall=system.command_line(launcher.command("recall", workspace.root)),
    ).strip()


def _skill_files(root: Path) -> dict[str, str]:
    commands = {name: launcher.command(name, root) for name in ("collect", "budget")}
    rules = [line for line in load_prompt("extract.txt").splitlines() if line.startswith(_SHARED_RULES)]
    text = _fill(
        "skill.md",
        name=SKILL,
        rules="\n".join(f"- {rule}" for rule in rules),
        extractor=system.command_line(launcher.program()),
        workspace=system.command_line(["--workspace", str(root)]),
    )
    scripts = {
        f"scripts/{name}.py": _fill("script.txt", name=name, command=json.dumps(words, ensure_ascii=False))
        for name, words in commands.items()
    }
    return {"SKILL.md": text, **scripts}


def _fill(template: str, /, **values: str) -> str:
    return Template((files(__package__) / "templates" / template).read_text(encoding="utf-8")).substitute(values)
