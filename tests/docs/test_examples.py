"""Runs every fenced block of the README and the manual, or parses it where running needs a key or an agent."""

import doctest
import json
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

import extractor
from extractor.cli.dispatch import COMMANDS, module_of, parser_for
from extractor.core.settings import load_settings
from extractor.reports.evaluation import labelled
from tests.docs.manual import PAGES, ROOT, command_words
from tests.support.cli import run

TESTED_LANGUAGES = ("console", "sh", "toml", "json", "pycon", "python", "markdown")


def examples(language):
    found = [(page, block) for page in PAGES for block in page.blocks if block.language == language and not block.file]
    return [pytest.param(block.text, id=str(page)) for page, block in found]


def pages_with(language):
    return [page for page in PAGES if any(block.language == language for block in page.blocks)]


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_no_block_goes_untested(page):
    assert "```" not in page.prose
    for place, block in enumerate(page.blocks):
        if block.file:
            later = "".join(each.text for each in page.blocks[place:] if each.language == "console")
            assert f" {block.file.split('/')[0]}" in later
        else:
            assert block.language in TESTED_LANGUAGES


@pytest.mark.parametrize("page", pages_with("console"), ids=str)
@pytest.mark.slow
def test_a_pages_commands_print_what_it_shows(page, trying):
    for block in page.blocks:
        if block.file:
            (trying / block.file).parent.mkdir(parents=True, exist_ok=True)
            (trying / block.file).write_text(block.text, encoding="utf-8")
        elif block.language == "console":
            before, *exchanges = re.split(r"^\$ ", block.text, flags=re.M)
            assert not before
            for exchange in exchanges:
                check_exchange(*exchange.split("\n", 1))


def check_exchange(command, shown):
    """`...` stands for any text within a line, and a line of `...` for any lines."""
    done = subprocess.run(command, shell=True, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    lines = (".*".join(map(re.escape, line.split("..."))) for line in shown.splitlines())
    pattern = "".join(r"(?:.*\n)*" if line == ".*" else line + r"\n" for line in lines)
    assert re.fullmatch(pattern, done.stdout), f"$ {command}\n{done.stdout}"
    assert done.returncode == 0


@pytest.mark.parametrize("text", examples("python"))
def test_the_contributors_agent_is_found_and_read(text, nights, tmp_path):
    (tmp_path / "toy.py").write_text(text)
    record = {"toy": "asked", "id": "1", "at": "2026-04-14T09:00:00Z", "words": "The wiki is on port 7001."}
    (nights.root / "sessions/chat.jsonl").write_text(json.dumps(record) + "\n")
    program = f"from extractor import agents; agents.__path__.append({str(tmp_path)!r})\n"
    program += "from extractor.cli.main import main; main()"
    words = ["collect", "--date", "2026-04-14", "--workspace", nights.root]
    path = subprocess.check_output([sys.executable, "-c", program, *words], text=True).strip()
    assert "[1] user: The wiki is on port 7001." in Path(path).read_text()


def check_parses(words):
    command, *arguments = takewhile(lambda word: word not in ("<", ">", "|"), words)
    parser_for(command).parse_intermixed_args(arguments)


@pytest.mark.parametrize("text", examples("sh"))
def test_commands_that_cannot_be_run_here_parse(text):
    for line in text.splitlines():
        words = shlex.split(line, comments=True)
        if words[0] == "make":
            assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text(encoding="utf-8")
        elif words[0] in ("claude", "codex"):
            market = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())
            assert words[-1] == f"{market['plugins'][0]['name']}@{market['name']}"
        elif words[:2] == ["pip", "install"]:
            extra = re.fullmatch(r"\.(?:\[(\w+)\])?", words[2])[1]
            assert not extra or f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text(encoding="utf-8")
        else:
            check_parses(command_words(words))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_help_parse(command):
    for line in module_of(command).EXAMPLES.splitlines():
        call, *_explanation = line.strip().split("  ")
        check_parses(command_words(shlex.split(call)))


@pytest.mark.parametrize("text", examples("toml"))
def test_settings_load(text, tmp_path):
    (tmp_path / "extractor.toml").write_text(text, encoding="utf-8")
    assert load_settings(tmp_path, {}) != load_settings(tmp_path / "elsewhere", {})


@pytest.mark.parametrize("text", examples("json"))
def test_the_facts_of_a_labelled_set_match_their_own_labels(text, tmp_path):
    (tmp_path / "set.json").write_text(text, encoding="utf-8")
    (session,) = labelled.load(tmp_path / "set.json").sessions
    (fact,), (trap,) = session.facts, session.traps
    assert fact.matches(fact.statement)
    assert trap.catches("The cache uses Redis") and not trap.catches("Redis may come later")


@pytest.mark.parametrize("text", examples("pycon"))
def test_python_gives_what_is_shown(text, trying):
    example = doctest.DocTestParser().get_doctest(text, {}, "the manual", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("text", examples("markdown"))
def test_facts_from_the_sample_pass_the_gates_and_are_written_as_shown(text, trying):
    (trying / "shown" / "memory").mkdir(parents=True)
    (trying / "shown" / "memory" / "learned.md").write_text(text, encoding="utf-8")
    facts = run("export", "--workspace", "shown").json["facts"]

    rules = "\n".join(line for line in text.splitlines() if "rule: yes" in line)

    extractor.extract(facts[0]["date"], facts=[fact | {"rule": fact["object"] in rules} for fact in facts])

    assert (trying / "memory" / "learned.md").read_text(encoding="utf-8").endswith(text)
