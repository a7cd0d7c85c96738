"""A project is its repository, and what holds in it."""

import shutil
import subprocess

import pytest

from extractor.collect.scopes import Scopes, names_of
from extractor.memory.project_names import project_named_in
from tests.support import cli
from tests.support import transcripts as write


def git(folder, *args):
    settings = ["-c", "user.name=T", "-c", "user.email=t@example.org", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, "-C", folder, *args], check=True, capture_output=True)


@pytest.fixture
def repository(home):
    def make(path, remote=None):
        folder = home / path
        folder.mkdir(parents=True)
        git(folder, "init")
        git(folder, "commit", "--allow-empty", "-m", f"{path} {remote}")
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    return make


@pytest.fixture
def scope(db):
    return lambda folder: Scopes(db).project(str(folder), "").scope


@pytest.fixture
def shown(workspace, monkeypatch):
    """The objects that the brief shows in a folder, of these lines of learned.md. Recall must agree."""

    def show(folder, *lines):
        workspace.learned.parent.mkdir(exist_ok=True)
        workspace.learned.write_text(
            "## Learned — 2026-04-01\n" + "".join(f"{line} | confidence: 0.9\n" for line in lines)
        )
        monkeypatch.chdir(folder)
        brief = cli.run("brief", "--workspace", workspace.root).out
        found = cli.run("recall", "uses", "--workspace", workspace.root, "--format", "json").json["facts"]
        assert brief.count("\n- ") == len(found)
        return sorted(fact["object"] for fact in found if fact["object"] in brief)

    return show


@pytest.mark.parametrize("remote", ["git@example.org:acme/kiln.git", None])
def test_a_project_lasts_through_a_rename_a_clone_a_worktree_and_a_submodule(repository, scope, home, remote):
    kiln, glaze = repository("src/kiln", remote), repository("src/glaze")
    assert (scope(kiln), scope(glaze)) == ("src/kiln", "src/glaze")
    oven = kiln.rename(home / "src/oven")
    git(oven, "submodule", "add", glaze, "lib/glaze")
    git(oven, "worktree", "add", home / "fix")
    git(home, "clone", oven, "second")
    assert {scope(folder) for folder in (oven, oven / "lib/glaze", home / "fix", home / "second")} == {"src/kiln"}


def test_forks_and_namesakes_on_two_hosts_are_other_projects(repository, scope, home):
    kiln = repository("src/kiln", "https://example.org/acme/kiln")
    git(home, "clone", kiln, "fork")
    git(home / "fork", "remote", "set-url", "origin", "https://example.org/me/pots")
    namesake = repository("work/kiln", "https://example.com/acme/kiln")
    assert [scope(folder) for folder in (kiln, home / "fork", namesake)] == ["src/kiln", "fork", "work/kiln"]


def test_a_new_address_keeps_the_project_and_another_repository_in_its_folder_does_not(repository, scope, home):
    kiln = repository("src/kiln", "https://example.org/acme/kiln")
    scope(kiln)
    git(kiln, "remote", "set-url", "origin", "https://example.org/acme/oven")
    assert scope(kiln) == "src/kiln"
    moved = kiln.rename(home / "src/old")
    assert scope(repository("src/kiln", "https://example.org/other/thing")) != "src/kiln"
    assert scope(moved) == "src/kiln"


def test_scopes_that_were_named_by_folder_are_joined_and_lose_no_fact(repository, db, home, shown):
    kiln, glaze = repository("src/kiln", "https://example.org/acme/kiln"), repository("src/glaze")
    git(kiln, "submodule", "add", glaze, "lib/glaze")
    rows = [("old/kiln", "acme/kiln"), ("src/kiln", "acme/kiln"), ("src/kiln/lib/glaze", ""), ("src/glaze", "")]
    names = ["/".join(path.split("/")[-2:]) for path, _ in rows]
    for (path, remote), name in zip(rows, names, strict=True):
        db.execute("INSERT INTO projects VALUES (?1, ?1, ?2, ?3, 1, NULL)", (str(home / path), name, remote))
    lines = [f"[part {number}] [uses] [tool{number}] | scope: {name}" for number, name in enumerate(names)]
    assert shown(kiln, *lines) == ["tool0", "tool1", "tool2"]
    assert shown(glaze, *lines) == ["tool3"]
    assert sorted(names_of(db, "lib/glaze")) == sorted(names[:3])


def test_a_project_is_shown_only_what_holds_in_it(repository, scope, home, workspace, shown):
    kiln, glaze = repository("src/kiln"), repository("src/glaze")
    lines = [
        f"[build] [uses] [Ninja] | scope: {scope(kiln)}",
        f"[palette] [uses] [Cobalt] | scope: {scope(glaze)}",
        "[The agent] [uses] [British spelling] | scope: everywhere | rule: yes | source: [s:1]",
        "[The agent] [uses] [pet names] | rule: yes | source: [s:2]",
        "[The user] [uses] [insulin] | source: [s:3]",
        "[The kiln's cache] [uses] [Valkey] | source: [s:4]",
    ]
    assert shown(kiln, *lines) == ["British spelling", "Ninja", "Valkey"]
    assert len(shown(home, *lines)) == len(lines)
    (workspace.root / "extractor.toml").write_text('exclude_projects = ["glaze"]')
    assert "Cobalt" not in shown(home, *lines)


def test_a_new_project_gets_no_personal_facts_while_the_store_is_busy(repository, db, home, shown):
    line = "[The user] [uses] [insulin]"
    assert shown(home, line) == ["insulin"]
    db.execute("BEGIN IMMEDIATE")
    assert shown(repository("src/kiln"), line) == []


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("The kiln's cache uses Valkey", "src/kiln"),
        ("Releases of the kiln repo are tagged", "src/kiln"),
        ("Tests in pot-wheel need Redis", "src/pot-wheel"),
        ("The user bought a kiln in May", None),
        ("The kiln repair cost the user 900 euros", None),
        ("The kiln's owner is the user's therapist", None),
        ("The user met Ada on a kiln app", None),
        ("The kiln service listens on port 81", "src/kiln"),
        ("The kiln's client calls pot-wheel", None),
    ],
)
def test_a_fact_names_one_project_or_none(repository, scope, db, text, named):
    for name in ("kiln", "pot-wheel", "user"):
        scope(repository(f"src/{name}"))
    assert project_named_in(db, text) == named


def test_what_is_said_after_a_move_belongs_to_that_repository_or_is_excluded_with_it(repository, collector, home):
    kiln, glaze = repository("src/kiln"), repository("src/glaze")
    (home / "scratch").mkdir()

    def at(folder):
        return {"type": "turn_context", "payload": {"cwd": str(folder)}}

    lines = ["user: One.", at(home / "scratch"), "user: Two.", at(glaze), "user: Three.", at(kiln), "user: Four."]
    write.write_codex(collector.folder / "r.jsonl", "r", lines, cwd=kiln)
    assert [turn.scope for turn in collector.turns()] == ["src/kiln", "src/kiln", "src/glaze", "src/kiln"]
    assert collector.said(exclude_projects=["glaze"]) == ["user: One.", "user: Two.", "user: Four."]
    assert "Three" not in collector.stored()


def test_an_excluded_project_stays_so_through_a_link_and_in_a_second_clone(repository, collector, home):
    kiln = repository("disk/kiln", "https://example.org/acme/kiln")
    shutil.copytree(kiln, home / "copy")
    (home / "link").symlink_to(home / "disk")
    for number, folder in enumerate((kiln, home / "link/kiln", home / "copy")):
        write.write_claude_code(collector.folder / f"s{number}.jsonl", f"s{number}", ["user: Hi."], cwd=folder)
    for pattern in ("~/link/kiln", "~/link/k*", "~/disk/kiln"):
        assert collector.turns(exclude_projects=[pattern]) == []


@pytest.mark.parametrize(
    "setting",
    [
        'exclude_projects = ["glaze"]',
        'include_projects = ["kiln"]',
        'exclude_agents = ["codex"]',
        'include_agents = ["pi"]',
    ],
)
def test_what_was_learned_before_an_exclusion_is_withheld(repository, scope, db, workspace, shown, setting):
    glaze = repository("src/glaze")
    lines = [
        f"[palette] [uses] [Cobalt] | scope: {scope(glaze)} | source: [s:1]",
        "[The agent] [uses] [Umber] | scope: everywhere | rule: yes | source: [s:2]",
        "[The agent] [uses] [tabs] | scope: everywhere | rule: yes",
    ]
    db.execute(
        "INSERT INTO copies (name, session, program, agent, cwd, remote, started_at, first_key) "
        "VALUES ('', 's', 'codex', '', ?, '', 0, '')",
        (str(glaze),),
    )
    assert shown(glaze, *lines) == ["Cobalt", "Umber", "tabs"]
    (workspace.root / "extractor.toml").write_text(setting)
    assert shown(glaze, *lines) == ["tabs"]
    assert "Umber" not in workspace.instincts.read_text()
    (id,) = db.execute("SELECT id FROM facts WHERE object = 'Cobalt'").fetchone()
    for command in ("why", id), ("recall", "palette", "--scope", "glaze"):
        assert "Cobalt" not in cli.run(*command, "--workspace", workspace.root).out
    assert "Cobalt" in cli.run("export", "--workspace", workspace.root).out
