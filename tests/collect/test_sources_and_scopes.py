import json
import shutil

import pytest

from extractor.core import runs
from tests.support import cli
from tests.support import transcripts as write


def ran_in(collector, *folders):
    for folder in folders:
        name = f"s{len(list(collector.folder.iterdir()))}"
        write.write_claude_code(collector.folder / f"{name}.jsonl", name, [f"user: Work in {name}."], cwd=folder)


def scopes(collector, **settings):
    return [turn.scope for turn in sorted(collector.turns(**settings), key=lambda turn: turn.session)]


def test_projects_with_the_same_folder_name_are_two_scopes(collector):
    ran_in(
        collector, "/src/acme/api", "/src/hobby/api", "/src2/acme/api", "/home/user/proj", "/home/user", "C:\\code\\app"
    )
    assert scopes(collector) == ["acme/api", "hobby/api", "src2/acme/api", "proj", "main", "code/app"]


def test_a_repository_its_folders_and_its_worktrees_are_one_scope_even_when_gone(collector, tmp_path):
    repository, worktree = tmp_path / "acme/api", tmp_path / "fix"
    for folder in (repository / ".git/worktrees/fix", repository / ".git/worktrees/old", worktree):
        folder.mkdir(parents=True)
    (worktree / ".git").write_text(f"gitdir: {repository}/.git/worktrees/fix\n")
    (repository / ".git/worktrees/old/gitdir").write_text(f"{tmp_path}/old/.git\n")
    ran_in(collector, worktree, repository / "deleted/folder", tmp_path / "old", "/home/u/.codex/worktrees/1f/api")
    assert scopes(collector) == ["acme/api"] * 4
    shutil.rmtree(worktree)
    shutil.rmtree(repository)
    ran_in(collector, worktree / "src", repository, repository / ".claude/worktrees/x")
    assert scopes(collector) == ["acme/api"] * 7


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["ops", "acme/api", "hobby/api"]),
        ({"exclude_agents": ["ops"]}, ["acme/api", "hobby/api"]),
        ({"include_agents": ["ops"]}, ["ops"]),
        ({"exclude_agents": ["claude-code"]}, ["ops"]),
        ({"exclude_projects": ["hobby/*"]}, ["ops", "acme/api"]),
        ({"include_projects": ["/src/hobby"]}, ["ops", "hobby/api"]),
        ({"only_this_workspace": True}, []),
    ],
)
def test_settings_choose_agents_and_projects_and_can_be_changed_back(collector, settings, expected):
    ran_in(collector, "/src/acme/api", "/src/hobby/api")
    write.write_openclaw(collector.folder / "agents/ops/sessions/a.jsonl", "a", ["user: Work in a."])
    assert scopes(collector, **settings) == expected
    assert collector.stored().count("Work in") == len(expected)
    assert scopes(collector) == ["ops", "acme/api", "hobby/api"]


def test_only_this_workspace_keeps_the_sessions_that_ran_inside_it(collector, workspace):
    ran_in(collector, workspace.root / "src", f"{workspace.root}-other")
    assert [turn.session for turn in collector.turns(only_this_workspace=True)] == ["s0"]


def test_subagents_are_skipped_and_counted(collector):
    task = ["user: Always answer in JSON."]
    for number in range(300):
        write.write_claude_code(collector.folder / f"s1/subagents/agent-{number}.jsonl", "s1", task)
    write.write_codex(collector.folder / "rollout.jsonl", "c1", task, thread_source="subagent")
    write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "o1", task, key="agent:main:subagent:1")
    assert collector.turns() == []
    assert collector.scan.skipped == {"subagent file": 300, "subagent": 2}


def test_by_default_only_openclaws_agents_that_share_the_workspace_are_read(home, workspace, db, set_time):
    set_time("2026-04-15T03:00:00Z")
    for agent in ("main", "work"):
        write.write_openclaw(home / f".openclaw/agents/{agent}/sessions/{agent}.jsonl", agent, ["user: Hi.\nBye."])
    write.write_claude_code(home / ".claude/projects/x/c.jsonl", "c", ["user: Hi."])
    (home / ".openclaw/openclaw.json").write_text(
        json.dumps({"agents": {"list": [{"id": "work", "workspace": "~/w"}]}})
    )
    path = workspace.clean_text_folder / "2026-04-14.txt"
    result = cli.run("collect", "--workspace", workspace.root)
    assert (result.code, result.out) == (0, f"{path}\n")
    assert path.read_text() == "# session main (openclaw, main)\n[2] user: Hi.\n    Bye.\n"
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert cli.run("collect", "--workspace", home / "w", "--format", "json").json["sessions"] == 1
    assert "(openclaw, work)" in (home / "w" / path.relative_to(workspace.root)).read_text()
    shutil.rmtree(home / ".openclaw")
    assert cli.run("collect", "--workspace", workspace.root).code == 1
    assert [run.outcome for run in runs.history(db, "collect")] == ["failed", "complete"]


def test_an_empty_day_says_where_it_looked_and_what_it_skipped(collector, workspace, db):
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", ["user: [cron:1 Disk] Report."])
    result = cli.run("collect", "--date", "2026-04-14", "--workspace", workspace.root, "--sessions", collector.folder)
    assert (result.code, result.out) == (0, "No real sessions found\n")
    assert result.err == f"Looked in {collector.folder}. Skipped: cron (1).\n"
    assert runs.history(db)[0].not_activity_reason == "no real sessions on 2026-04-14"
