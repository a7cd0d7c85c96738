"""The manual names what the product has, and nothing that it lacks."""

import re
import tomllib
from dataclasses import fields
from importlib import import_module

import pytest

import extractor
from extractor.cli.dispatch import COMMANDS, json_keys
from extractor.core import database
from extractor.core.settings import Settings, load_settings
from tests.docs.manual import MANUAL, PAGES, README, ROOT, Page, code_spans, command_words, flags, table_rows

SECTIONS = MANUAL["commands"].sections

# Each row of the table of sizes, with the part of the source and the constant that hold its limit.
SIZES = {
    "`extractor.toml`": "core LARGEST_BYTES",
    "Dotted parts in one of its keys": "core DEEPEST_KEY",
    "`learned.md`": "memory LARGEST_BYTES",
    "Its lines": "memory MOST_LINES",
    "One of its lines": "memory LONGEST_LINE",
    "A facts file or a model's answer": "propose MAX_CHARS",
    "Its nesting": "llm MAX_DEPTH",
    "Its facts, or the items of any list in it": "llm MAX_ITEMS",
    "A judge's or a dream's answer": "llm LONGEST_ANSWER",
    "Its items": "llm MOST_ITEMS",
    "An amount": "core MOST_DOLLARS",
    "A transcript's line": "agents LINE_LIMIT",
    "Lines before a transcript's format shows": "collect LINES_TO_TRY",
    "A packed transcript": "agents FREE_BYTES",
    "A session's or agent's name": "agents LONGEST_NAME",
    "An OCAS journal": "collect LARGEST_BYTES",
    "A malformed journal": "collect LONGEST_REPAIRED",
    "A fact's subject": "verify MAX_SUBJECT",
    "A fact's predicate": "verify MAX_PREDICATE",
    "A fact's object or reason": "verify MAX_OBJECT",
    "A citation": "verify MAX_CITED",
    "A fact's quote": "verify MAX_QUOTE",
    "A turn kept as evidence": "verify LONGEST_QUOTE",
    "A turn in a request": "propose PART_CHARS",
    "A turn, for the embedded model": "propose _MOST_SENTENCES",
    "A query": "recall LONGEST_QUERY",
    "Facts that `metrics` checks again": "reports SAMPLE",
}
UNITS = {"KiB": 2**10, "MiB": 2**20, "MB": 10**6}


def named_flags(prose):
    return {span.split()[0] for span in code_spans(prose) if re.match(r"--?[a-z]", span)}


def test_the_readme_leads_to_every_page():
    assert [page.path.name for page in MANUAL.values() if f"(docs/{page.path.name})" not in README.text] == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_and_their_anchors_resolve(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.prose):
        target = page.path.parent / file if file else page.path
        assert target.exists()
        assert not anchor or anchor in Page(target).anchors


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_paths_and_benchmarks_that_a_page_names_exist(page):
    spans = " ".join(code_spans(page.prose))
    paths = re.findall(r"(?<![\w./-])(?:extractor|tests|benchmarks|examples|prompts|docs)/[\w./-]*", spans)
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"benchmarks\.(\w+)", spans)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_pages_that_the_source_names_exist():
    sources = [path for folder in ("extractor", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/([\w-]+)\.md", path.read_text(encoding="utf-8"))}
    assert named <= MANUAL.keys()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_section_names_its_flags_and_no_others(command):
    assert named_flags(SECTIONS[command]) | {"--workspace", "--format", "--help", "-h"} == flags(command)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_commands_in_the_prose_use_real_flags(page):
    for span in code_spans(page.prose):
        command, *arguments = command_words(span.split()) or ["--version"]
        if command != "--version":
            assert {word for word in arguments if word.startswith("--")} <= flags(command), span


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_section_lists_its_json_keys_and_no_others(command):
    """They are the code spans of the paragraph "JSON: ...", outside parentheses."""
    paragraph = SECTIONS[command].partition("\nJSON: ")[2].partition("\n\n")[0]
    assert {*code_spans(re.sub(r"\([^)]*\)", "", paragraph)), "errors"} == set(json_keys(command))


def test_the_python_names_are_documented():
    assert set(extractor.__all__) <= set(code_spans(SECTIONS["The Python API"]))


def documented_defaults(*headings):
    """Each setting in those tables, with its default as TOML, or "" if it has none."""
    defaults = {}
    for names, values, _ in (row for each in headings for row in table_rows(MANUAL["settings"].sections[each])):
        defaults |= zip(code_spans(names), code_spans(values) or [""], strict=True)
    return defaults


def test_every_setting_is_documented_with_its_default(tmp_path, monkeypatch):
    monkeypatch.delenv("EXTRACTOR_SMALL_MODELS")
    monkeypatch.delenv("EXTRACTOR_JUDGE")
    general, dream = documented_defaults("Models and money", "What is read"), documented_defaults("The dream")
    lines = [[f"{name} = {value}" for name, value in table.items() if value] for table in (general, dream)]
    (tmp_path / "extractor.toml").write_text("\n".join([*lines[0], "[dream]", *lines[1]]), encoding="utf-8")

    assert {*general, "dream"} == {each.name for each in fields(Settings)}
    assert set(dream) == {each.name for each in fields(Settings().dream)}
    assert load_settings(tmp_path, {}) == Settings()


def constant(part, name):
    """The value of the one constant of that name in a part of the source."""
    found = []
    for path in (ROOT / "extractor" / part).rglob("*.py"):
        if defined := re.search(rf"^(_?{name})(?:, \w+)* =", path.read_text(encoding="utf-8"), re.M):
            module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            found.append(getattr(module, defined[1]))
    (value,) = found
    return value


def test_the_limits_of_size_are_those_in_the_code():
    documented = {}
    for what, limit, _ in table_rows(MANUAL["limits"].sections["Sizes"]):
        number, unit = re.match(r"([\d,]+) ?(\w*)", limit).groups()
        documented[what] = int(number.replace(",", "")) * UNITS.get(unit, 1)
    assert documented == {what: constant(*place.split()) for what, place in SIZES.items()}


def test_the_stores_version_is_the_one_in_the_code():
    assert f"format is version {database.VERSION} " in MANUAL["setup"].sections["Upgrading"]


def test_the_map_of_the_source_follows_the_import_contract():
    (contract,) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    parts = [part.strip("`") for part, _ in table_rows(MANUAL["contributing"].sections["The source"])]
    assert parts == [layer.strip("()") for layer in contract["layers"]]
