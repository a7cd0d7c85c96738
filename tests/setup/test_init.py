import io
import json
import os
import subprocess
import sys
import tomllib

import pytest

from extractor.core import keys
from extractor.core.settings import Settings
from extractor.core.workspace import Workspace
from extractor.llm.choice import describe
from extractor.setup import models
from extractor.setup.dialogue import Dialogue
from extractor.setup.models import pick_model
from tests.support.cli import run
from tests.support.nights import told
from tests.support.scripted_server import KEY
from tests.support.transcripts import write_claude_code, write_openclaw

SKILL = "skills/skill-dreaming-extractor"
THEIR_FILES = {
    ".claude/CLAUDE.md": "\ufeff# Mine\r\nNo line end",
    ".claude/settings.json": '{\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say é"}]}]}\n}',
    ".claude.json": '{"mcpServers": {}, "cost": 1.50}',
    ".codex/hooks.json": '{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "log"}]}]}}',
    ".codex/config.toml": '# mine\nmodel = "x"\n\n[mcp_servers.docs]\ncommand = "docs" # keep\n\n[tui]\nx = 1',
    ".openclaw/openclaw.json": "// mine\n{\n  gateway: {mode: 'local'}, // a } here\n  plugins: {allow: ['x']}\n}\n",
    ".openclaw/workspace/AGENTS.md": "Be brief.\n",
    ".openclaw/workspace/.git/HEAD": "",
    f".openclaw/workspace/{SKILL}/scripts/collect.py": "print('an earlier skill')\n",
    "crontab": "MAILTO=me\n0 1 * * * backup\n",
}


def settings(folder):
    return tomllib.loads((folder / "extractor.toml").read_text())


@pytest.fixture
def talked(machine, set_time):
    set_time("2026-04-15T12:00:00Z")
    write_claude_code(machine.home / ".claude/projects/shop/s1.jsonl", "s1", told("billing API", 8443))


@pytest.fixture
def terminal(monkeypatch):
    def type_in(*answers, key=""):
        stream = io.StringIO("".join(f"{answer}\n" for answer in answers))
        stream.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", stream)
        monkeypatch.setattr("getpass.getpass", lambda *args: key)

    return type_in


def test_twice_is_once_and_removal_restores_every_byte(machine):
    machine.crontab()
    for name, text in THEIR_FILES.items():
        machine.write(name, text)
    before = machine.files()
    assert machine.init().code == 0
    once = machine.files()
    assert [name for name in before if once[name] == before[name]] == [".openclaw/workspace/.git/HEAD"]
    assert machine.init().code == 0
    assert machine.files() == once

    assert machine.init("--remove").code == 0
    after = machine.files()
    assert {name: after[name] for name in before} == before
    assert {name.split("/")[2] for name in after.keys() - before} == {"extractor.toml", ".extractor"}


def test_removal_takes_the_files_and_folders_that_were_made(machine):
    machine.program("claude")
    machine.program("codex")
    machine.init()
    machine.init("--remove")
    assert list(machine.files()) == [".local/share/dreaming-extractor/workspace/extractor.toml"]
    assert not (machine.home / ".claude").exists()


def test_what_the_user_adds_later_survives_removal(machine):
    machine.program("claude")
    machine.program("codex")
    machine.init()
    hooks, codex, notes = (
        machine.home / n for n in (".claude/settings.json", ".codex/config.toml", ".claude/CLAUDE.md")
    )
    theirs = json.loads(hooks.read_text())
    theirs["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    hooks.write_text(json.dumps(theirs))
    codex.write_text(codex.read_text() + "\n[tui]\nx = 1\n")
    notes.write_text(notes.read_text() + "Mine.\n")
    machine.init("--remove")
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}
    assert tomllib.loads(codex.read_text()) == {"tui": {"x": 1}}
    assert notes.read_text() == "Mine.\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"hooks": {,}'),
        (".claude/settings.json", '{"hooks": {"Stop": "beep"}}'),
        (".claude/settings.json", "[1]"),
        (".claude/settings.json", "null"),
        (".claude.json", '{"mcpServers": {"dreaming-extractor": {"command": "theirs"}}}'),
        (".claude/CLAUDE.md", "<!-- dreaming-extractor: begin -->\nMy own words, and no end mark.\n"),
        (".codex/config.toml", "model = "),
        (".codex/hooks.json", '{"hooks": []}'),
        (".openclaw/openclaw.json", '{"plugins": {"allow": "all"}, "mcp": 1}'),
        (".codex/config.toml", 'mcp_servers = {docs = {command = "docs"}}\n'),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone_and_the_rest_goes_on(machine, name, text):
    machine.program("claude")
    path = machine.write(name, text)
    result = machine.init()
    assert (result.code, path.read_text()) == (1, text)
    assert f"{path} was left as it is" in result.err
    assert (machine.home / ".claude" / SKILL / "SKILL.md").exists()
    assert not (machine.home / ".openclaw/extensions").exists()


@pytest.mark.parametrize(("words", "code"), [([], 2), (["--dry-run"], 0)])
def test_without_a_terminal_or_yes_it_only_shows_the_plan(machine, talked, port_model, words, code):
    before = machine.files()
    result = run("init", *words)
    assert (result.code, machine.files(), port_model.requests) == (code, before, [])
    assert f"Reads:   {machine.home}/.claude/projects" in result.out
    assert "the redacted text goes to 127.0.0.1" in result.out
    assert "from 1 recent day with conversations" in result.out


def test_yes_spends_nothing_until_a_backfill_is_asked_for(machine, talked, port_model):
    assert machine.init("--format", "json").json["memories"][0]["backfill_usd"] > 0
    assert port_model.requests == []
    assert settings(machine.workspace) == {
        "model": "claude-sonnet-5-6",
        "timezone": "Europe/Berlin",
        "daily_budget_usd": 2.0,
        "sessions": [f"{machine.home}/.claude/projects"],
    }
    machine.init("--backfill")
    assert "[billing API] [listens on] [port 8443]" in (machine.workspace / "memory/learned.md").read_text()


def test_yes_downloads_nothing_and_says_that_a_run_will(machine):
    result = machine.init()
    assert settings(machine.workspace)["model"] == "local"
    assert "The first run downloads the embedded model" in result.out
    assert not (machine.programs / "cache").exists()


def test_the_key_is_in_one_private_file_which_a_bare_run_finds(machine, talked, port_model, monkeypatch):
    machine.crontab()
    machine.init()
    assert [name for name, data in machine.files().items() if KEY.encode() in data] == [
        ".config/dreaming-extractor/keys.json"
    ]
    assert keys.keys_file().stat().st_mode & 0o777 == 0o600
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert run("extract").code == 0
    assert KEY in str(port_model.requests[0].headers)


def test_another_key_is_not_sent_to_the_stored_address(monkeypatch):
    keys.store_keys("anthropic", {"ANTHROPIC_API_KEY": "stored", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "mine")
    keys.load_keys()
    assert (os.environ["ANTHROPIC_API_KEY"], os.environ.get("ANTHROPIC_BASE_URL")) == ("mine", None)


def test_a_hook_uses_the_stored_key_and_not_its_agents_key_or_address(machine, monkeypatch):
    keys.store_keys("anthropic", {"ANTHROPIC_API_KEY": "stored"})
    for name, value in {"API_KEY": "the agent's", "AUTH_TOKEN": "too", "BASE_URL": "http://127.0.0.1:1"}.items():
        monkeypatch.setenv(f"ANTHROPIC_{name}", value)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    run("hook", "UserPromptSubmit")
    assert {name: value for name, value in os.environ.items() if "ANTHROPIC" in name} == {"ANTHROPIC_API_KEY": "stored"}


@pytest.mark.parametrize("by_plugin", [False, True])
def test_a_hook_takes_no_key_or_address_from_its_agent_when_none_is_stored(machine, monkeypatch, by_plugin):
    if by_plugin:
        monkeypatch.setenv("EXTRACTOR_PLUGIN", "1")
    else:
        machine.init("--model", "ollama/qwen3", "--skip", "schedule")
    inherited = {"ANTHROPIC_API_KEY": "the agent's", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "OPENAI_API_KEY": "x"}
    for name, value in inherited.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    run("hook", "UserPromptSubmit")
    assert not inherited.keys() & os.environ.keys()


def test_a_subscriptions_gateway_is_kept_for_jobs_and_hooks(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    models.keep_key(describe("claude-cli/claude-sonnet-5-6", Settings(), "named"))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:2")
    keys.load_keys(under_an_agent=True)
    assert os.environ["ANTHROPIC_BASE_URL"] == "http://127.0.0.1:1"


def test_a_named_model_with_no_key_changes_nothing(machine):
    result = machine.init("--model", "claude-sonnet-5-6")
    assert (result.code, machine.files()) == (2, {})


def test_it_asks_for_a_key_and_before_each_change(machine, talked, terminal):
    terminal(
        "y", "y", "n", "y", "y", "n", "n", "n", "n", key="sk-typed"
    )  # read, write, sync, batches, block, skill, MCP, hooks, backfill
    result = run("init")
    assert result.code == 0
    assert settings(machine.workspace)["model"] == "claude-sonnet-5-6"
    assert settings(machine.workspace)["batch"] is True
    assert "sk-typed" in keys.keys_file().read_text()
    assert "sk-typed" not in result.out + result.err
    assert {path.name for path in (machine.home / ".claude").iterdir()} == {"projects", "CLAUDE.md"}
    assert "Read the last 14 days for about $0.0" in result.err


def test_a_refused_download_schedules_no_job_that_would_make_it(machine, terminal):
    table = machine.crontab()
    terminal("y", "n", "n")  # write, sync, download
    assert "No job or hook was added" in run("init").out
    assert not table.exists()


def test_turning_down_every_source_changes_nothing(machine, terminal):
    machine.write(".openclaw/agents/main/sessions/.keep", "")
    before = machine.files()
    terminal("n")
    assert (run("init").code, machine.files()) == (2, before)


def test_a_second_openclaw_workspace_withdraws_the_shared_server(machine):
    config = machine.write(".openclaw/openclaw.json", "{}")
    machine.init()
    assert "mcp" in json.loads(config.read_text())
    agents = {"entries": {"main": {}, "work": {"workspace": "~/work"}}}
    config.write_text(json.dumps(json.loads(config.read_text()) | {"agents": agents}))
    machine.init()
    assert json.loads(config.read_text()).keys() == {"agents", "plugins"}


def test_ollamas_largest_own_chat_model_comes_before_the_embedded_one(machine):
    sizes = {"small:1b": 1, "nomic-embed-text": 9, "huge:cloud": 9, "qwen3:8b": 5}
    machine.ollama_models = [{"name": name, "size": size} for name, size in sizes.items()]
    assert "ollama/qwen3:8b; the redacted text stays on this machine" in machine.init().out
    assert settings(machine.workspace)["api_base"] == f"http://{os.environ['OLLAMA_HOST']}"


def test_the_users_settings_stay_and_their_sources_grow_only_on_request(machine, talked, port_model):
    text = '# mine\nModel = "local" # free\nsessions = ["logs"]\n\n[dream]\nevery_night = true\n'
    path = machine.write("extractor.toml", text)
    assert "Claude Code is not read" in machine.init().out
    added = 'timezone = "Europe/Berlin"\ndaily_budget_usd = 2.0\n'
    assert path.read_text() == text.replace("\n\n[dream]", f"\n{added}\n[dream]")
    machine.init("--agents", "claude-code")
    assert settings(machine.home)["sessions"] == ["logs", f"{machine.home}/.claude/projects"]


def test_each_openclaw_workspace_gets_its_own_memory_and_a_share_of_the_cap(machine, talked, port_model):
    agents = [{"id": "main"}, {"id": "work", "workspace": "~/work"}, {"id": "aide", "workspace": "~/work"}]
    config = machine.write(".openclaw/openclaw.json", json.dumps({"agents": {"list": agents}}))
    for name, port in (("main", 1111), ("work", 2222), ("aide", 3333)):
        write_openclaw(machine.home / f".openclaw/agents/{name}/sessions/{name}.jsonl", name, told(f"{name} API", port))
    assert machine.init("--budget", "3", "--backfill").code == 0
    for folder, ports in ((".openclaw/workspace", {"1111", "8443"}), ("work", {"2222", "3333"})):
        assert settings(machine.home / folder)["daily_budget_usd"] == 1.5
        facts = run("export", "--workspace", machine.home / folder, "--format", "json").json["facts"]
        assert {fact["object"][-4:] for fact in facts} == ports
    assert "mcp" not in json.loads(config.read_text())  # one server would show every agent the main memory


def test_later_commands_use_the_chosen_workspace_unless_the_folder_is_one(machine):
    machine.init("--workspace", "notes")
    assert Workspace.open().root == machine.home / "notes"
    machine.write("extractor.toml", "")
    assert Workspace.open().root == machine.home


def test_hooks_for_one_project(machine):
    machine.program("claude")
    machine.program("codex")
    (machine.home / "shop").mkdir()
    assert "Codex gets no hooks for one project" in machine.init("--project", "shop").out
    assert not (machine.home / ".codex/hooks.json").exists()
    hooks = json.loads((machine.home / "shop/.claude/settings.local.json").read_text())["hooks"]
    assert list(hooks) == ["SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd"]
    assert not (machine.home / ".claude/settings.json").exists()


def test_the_skills_scripts_need_no_package(machine, talked):
    machine.init("--workspace", 'it\'s "here" 100%')
    skill = machine.home / ".claude" / SKILL

    def script(name, *words):
        return subprocess.check_output([sys.executable, "-I", "-S", skill / "scripts" / name, *words], text=True)

    assert script("collect.py", "--date", "2026-04-14").endswith(
        "100%/memory/.dreams/extraction-input/2026-04-14.txt\n"
    )
    assert script("budget.py", "--log", "--facts-count", "3").startswith("Logged 3 facts")
    text = (skill / "SKILL.md").read_text()
    assert "- Include: decisions" in text
    assert "- Leave out: greetings" in text


def test_a_tilde_that_names_no_user_is_an_ordinary_name(machine, monkeypatch):
    for variable in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(variable, "~nouser")
    machine.write(".openclaw/openclaw.json", '{"agents": {"list": [{"id": "main", "workspace": "~nouser"}]}}')
    assert machine.init("--dry-run").code == 0
    assert machine.init("--remove", "--workspace", "~nouser").out == "Nothing was removed.\n"
    assert "~nouser is not a folder" in machine.init("--project", "~nouser").err


def test_a_read_only_file_is_left_alone(machine):
    path = machine.write(".claude/settings.json", "{}")
    path.chmod(0o444)
    result = machine.init()
    assert (result.code, path.read_text()) == (1, "{}")
    assert f"{path} was left as it is: it is read-only" in result.err


def test_after_a_lost_receipt_our_own_skill_is_not_put_back_as_an_earlier_one(machine):
    machine.program("codex")
    machine.init()
    (machine.home / ".config/dreaming-extractor/installed.json").unlink()
    machine.init()
    machine.init("--remove")
    assert [name for name in machine.files() if SKILL in name] == []


def test_a_backfill_that_the_cap_stops_exits_with_3(machine, talked, port_model):
    result = machine.init("--backfill", "--budget", "0.001")
    assert (result.code, port_model.requests) == (3, [])
    assert "BUDGET EXCEEDED" in result.out


def test_what_only_this_shell_says_is_written_down_or_named(machine, talked, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_SESSIONS", str(machine.home / ".claude"))
    monkeypatch.setenv("EXTRACTOR_LOCAL_ONLY", "true")
    monkeypatch.delenv("EXTRACTOR_JUDGE")
    assert "The nightly job will not see EXTRACTOR_LOCAL_ONLY" in machine.init().out
    assert settings(machine.workspace)["sessions"] == [str(machine.home / ".claude")]


def test_a_download_that_fails_is_an_error(machine, port_model, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_SMALL_MODELS", "true")
    monkeypatch.setattr("extractor.memory.embeddings.load_embedder", lambda settings: None)
    result = machine.init("--download")
    assert result.code == 1
    assert "The small model is not ready" in result.err


def test_after_a_lost_receipt_a_second_init_lets_everything_be_removed(machine):
    machine.program("claude")
    machine.program("codex")
    config = machine.write(".openclaw/openclaw.json", "{gateway: {}}")
    machine.init()
    (machine.home / ".config/dreaming-extractor/installed.json").unlink()
    assert "run `extractor init` as before" in machine.init("--remove").out
    machine.init()
    machine.init("--remove")
    assert {name for name in machine.files() if "/.extractor/" not in name} == {
        ".openclaw/openclaw.json",
        ".openclaw/workspace/extractor.toml",
    }
    assert config.read_text() == "{gateway: {}}"
    assert list(machine.home.rglob("skills")) == []


def test_a_small_cap_is_not_shared_down_to_nothing(machine):
    agents = [{"id": "main"}, {"id": "work", "workspace": "~/work"}]
    machine.write(".openclaw/openclaw.json", json.dumps({"agents": {"list": agents}}))
    assert machine.init("--budget", "0.01").out.count("$0.0050 a day") == 2
    assert settings(machine.home / "work")["daily_budget_usd"] == 0.005


@pytest.mark.parametrize("beside_another", [False, True])
def test_an_agent_that_was_never_used_is_no_fault(machine, port_model, request, beside_another):
    machine.program("codex")
    if beside_another:
        request.getfixturevalue("talked")
    result = machine.init("--backfill")
    assert (result.code, "warning" in result.err) == (0, False)
    assert "Codex (no transcripts yet)" in result.out
    assert f"{machine.home}/.codex/sessions" in settings(machine.workspace)["sessions"]
    assert len(port_model.requests) == beside_another
    night = run("collect")
    assert (night.code, "does not exist" in night.err) == (0, False)
    assert machine.init("--remove").code == 0
    assert not (machine.home / ".codex").exists()


def test_agents_get_a_path_with_spaces_accents_and_signs_whole(machine):
    machine.program("claude")
    machine.program("codex")
    machine.write(".openclaw/openclaw.json", "{}")
    root = str(machine.home / 'mémoire d\'Åsa 100% $HOME \\ "記" 🦄')
    assert machine.init("--workspace", root).code == 0

    def read(name, parse=json.loads):
        return parse((machine.home / name).read_text(encoding="utf-8"))

    servers = (
        read(".claude.json")["mcpServers"],
        read(".openclaw/openclaw.json")["mcp"]["servers"],
        read(".codex/config.toml", tomllib.loads)["mcp_servers"],
    )
    assert [each["dreaming-extractor"]["args"][-1] for each in servers] == [root] * 3
    hook = read(".claude/settings.json")["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert subprocess.check_output(["/bin/sh", "-c", f"printf '%s\\n' {hook}"]).decode().splitlines()[-1] == root
    assert str(Workspace.open().root) == root


def test_a_path_that_is_not_utf8_is_refused_before_anything_is_written(machine):
    result = machine.init("--workspace", "caf\udce9")
    assert (result.code, machine.files()) == (2, {})
    assert "a byte that is not UTF-8" in result.err


@pytest.mark.parametrize("written", ["", 'sessions = ["~/.codex/sessions"]'], ids=["new", "set up before"])
def test_the_threads_that_codex_archives_are_read_too(machine, written):
    machine.write(".codex/sessions/.keep", "")
    machine.write("memory of mine/extractor.toml", written)
    for _ in range(2):
        machine.init("--workspace", "memory of mine")
    assert [path.name for path in Workspace.open().settings.sessions] == ["sessions", "archived_sessions"]
    assert (machine.home / ".codex/archived_sessions").is_dir()


def test_pi_is_found_and_its_instructions_stay_in_force(machine):
    instructions = machine.write(".pi/agent/CLAUDE.md", "Be brief.\n")
    assert machine.init().code == 0
    assert Workspace.open().settings.sessions == (machine.home / ".pi/agent/sessions",)
    assert "learned.md" in instructions.read_text()
    assert sorted(path.name for path in instructions.parent.iterdir()) == [
        "CLAUDE.md",
        "extensions",
        "sessions",
        "skills",
    ]


@pytest.mark.parametrize(
    ("written", "zone"), [("JST-9", "Etc/GMT-9"), ("<-03>3:00", "Etc/GMT+3"), ("IST-5:30", "UTC"), ("EST5EDT", None)]
)
def test_a_posix_rule_in_tz_gives_its_zone_or_a_warning(machine, monkeypatch, written, zone):
    monkeypatch.setenv("TZ", written)
    result = machine.init()
    assert settings(machine.workspace)["timezone"] == (zone or "Europe/Berlin")  # which tzlocal is made to say
    assert ("no IANA name" in result.err) == (zone == "UTC")


SIGNED_IN = "print(json.dumps({'loggedIn': True}))"


def picked(terminal, *answers, **settings):
    terminal(*answers)
    return pick_model(Settings(**settings), Dialogue(live=True), [])["model"]


def test_what_the_user_has_is_listed_with_its_cost_and_the_best_is_the_default(machine, terminal, monkeypatch, capsys):
    machine.program("claude", SIGNED_IN)
    machine.ollama_models = [{"name": "qwen3:8b"}]
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    assert picked(terminal, "") == "claude-cli/claude-sonnet-5-6"
    subscription, key, ollama, embedded = capsys.readouterr().err.splitlines()[1:5]
    assert "within your subscription" in subscription
    assert key.startswith("  2. openai/gpt-5.5: $")
    assert ollama == "  3. ollama/qwen3:8b: free, on this machine"
    assert "6.2 GB" in embedded
    assert picked(terminal, "9", "2") == "openai/gpt-5.5"
    assert picked(terminal, "local") == "local"
    assert picked(terminal, "", local_only=True) == "ollama/qwen3:8b"


@pytest.mark.parametrize("status", ["sys.exit(1)", "print(json.dumps({'apiKeySource': 'helper'}))"])
def test_a_program_without_a_subscription_is_not_offered(machine, terminal, status):
    machine.program("claude", status)
    assert picked(terminal) == "local"


def test_unasked_it_only_names_a_hosted_model_and_starts_no_program(machine):
    machine.program("claude", SIGNED_IN)
    notes = []
    assert pick_model(Settings(), Dialogue(live=False), notes) == {"model": "local"}
    assert "--model claude-cli/claude-sonnet-5-6 (within your subscription" in notes[0]
    assert not (machine.programs / "claude.log").exists()
