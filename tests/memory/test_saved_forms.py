"""learned.md as editors, formatters and other systems save it."""

import re
import textwrap
import unicodedata
from contextlib import closing
from dataclasses import replace

import pytest

from extractor.core import database
from extractor.core.errors import ExtractorError
from extractor.core.workspace import Workspace
from extractor.memory import difference, learned_file, review, store
from extractor.memory.markdown.document import Document
from extractor.memory.memory import Memory
from extractor.memory.undo import undo
from tests.memory.support import archive, change_text, day, fact, learn, save, statements, text

SESSION = "5d5bb07a-e5bb-4207-ac93-68da7ef894b6"
PORT = fact("staging API/listens on/port 8080", source=f"{SESSION}:8-11")
CAFE = fact("café Müller/opens at/9:00", source=f"{SESSION}:12", because="the owner wants the ovens warm by then")
CLEANS = fact("ci/cleans/*.pyc in build[0]", source=f"{SESSION}:13", scope="acme/api", confidence=0.57)
NEW_PORT = fact("staging API/listens on/port 8443", 16)
RULE = fact("agent/answers in/Spanish", 16, 2, rule=True, date=day(15), until=day(30))
LATER = fact("crêpe shop/moved to/東京", 16, 3)


def facts_in(content, change):
    return re.sub(r"(?m)^\[.*$", lambda line: change(line[0]), content)


def dates_as(pattern):
    return lambda content: re.sub(r"2026-04-(\d\d)", lambda found: day(int(found[1])).strftime(pattern), content)


def wrapped(width):
    def wrap(content):
        paragraphs = re.sub(r"(?m)^(## .*)$", r"\1\n", content).split("\n\n")
        fill = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False).fill
        return "\n\n".join(map(fill, paragraphs)) + "\n"

    return wrap


FORMS = {
    "BOM": lambda content: content.encode("utf-8-sig"),
    "CRLF": lambda content: content.replace("\n", "\r\n"),
    "mixed line ends": lambda content: content.replace("]\n", "]\r\n"),
    "UTF-16": lambda content: content.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda content: content.encode("cp1252"),
    "NFD": lambda content: unicodedata.normalize("NFD", content),
    "no final newline": str.rstrip,
    "blank lines": lambda content: content.replace("\n", "\n \n\n"),
    "trailing spaces": lambda content: content.replace("\n", "  \n"),
    "no-break spaces": lambda content: content.replace(" ", "\u00a0"),
    "capitals": lambda content: re.sub(r"## Learned|\| \w+:|yes", lambda found: found[0].upper(), content),
    "dates in words": dates_as("%A, %B %d, %Y"),
    "dates with dots": dates_as("%d.%m.%Y"),
    "dates month first": dates_as("%m/%d/%Y"),
    "a remark after the date": lambda content: content.replace("— 2026-04-14", "- 14 Apr 2026 (backfill)"),
    "decimal commas": lambda content: content.replace(": 0.", ": 0,"),
    "percentages": lambda content: re.sub(r": 0\.(\d\d)", r": \1 %", content),
    "bullets": lambda content: facts_in(content, lambda line: f"*   {line}"),
    "hard breaks": lambda content: facts_in(content, lambda line: f"{line}\\"),
    "opening brackets escaped": lambda content: re.sub(r"(?<!\\)([\[*])", r"\\\1", content),
    "all brackets escaped": lambda content: re.sub(r"(?<!\\)([\[\]])", r"\\\1", content),
    "wrapped at 40": wrapped(40),
    "wrapped at 80": wrapped(80),
    "wrapped at 120, with CRLF": lambda content: wrapped(120)(content).replace("\n", "\r\n"),
    "unwrapped": wrapped(10_000),
    "wrapped bullets": lambda content: facts_in(
        content, lambda line: textwrap.fill(f"- {line}", 72, subsequent_indent="  ", break_on_hyphens=False)
    ),
}


@pytest.fixture
def written(memory):
    learn(memory, PORT, CAFE, CLEANS)
    learn(memory, NEW_PORT, RULE, replacing=PORT)
    return all_facts(memory)


def all_facts(memory):
    memory.sync()
    return store.facts(memory.db, statuses=(*store.IN_FILE, "retired"))


@pytest.mark.parametrize("form", FORMS)
def test_a_bare_file_gives_the_clean_files_facts(memory, written, tmp_path, form):
    workspace = Workspace.open(tmp_path / "Müller files (copy 2)")
    with closing(database.connect(workspace)) as db:
        bare = Memory(workspace, db)
        save(bare, FORMS[form](text(memory)))
        assert all_facts(bare) == [replace(each, superseded_by=None) for each in written]


@pytest.mark.parametrize("form", FORMS)
def test_a_resave_changes_no_fact_and_its_bytes_outlast_our_writes(memory, written, messages, form):
    save(memory, FORMS[form](text(memory)))
    saved = memory.workspace.learned.read_bytes()
    assert all_facts(memory) == written
    assert review.pending(memory.db) == []
    assert "edited" not in messages.text
    learn(memory, LATER)
    assert memory.workspace.learned.read_bytes().startswith(saved.rstrip())
    learn(memory, fact("café Müller/opens at/8:00", 17), replacing=CAFE)
    undo(memory)
    undo(memory)
    assert memory.workspace.learned.read_bytes() == saved
    assert (undo(memory).kept, undo(memory).kept, all_facts(memory)) == ([], [], [])


@pytest.mark.parametrize("width", [40, 80, 120, 10_000])
@pytest.mark.parametrize("leaving", [PORT, CAFE, CLEANS])
def test_one_fact_leaves_and_returns_to_a_wrapped_paragraph(memory, written, width, leaving):
    save(memory, wrapped(width)(text(memory)))
    words = text(memory).split()
    archive(memory, leaving)
    assert leaving.source not in text(memory)
    save(memory, text(memory) + "\n")
    assert all_facts(memory) == [each for each in written if each.id != leaving.id]
    undo(memory)
    assert (text(memory).split(), all_facts(memory)) == (words, written)


def test_the_line_below_a_reason_is_not_taken_for_more_of_it(memory):
    save(memory, "## Learned - 2026-04-14\n[a] [b] [c] | confidence: 0.9 | because: it broke\nDana | likes | tea\n")
    assert [(each.statement, each.because) for each in all_facts(memory)] == [
        ("a b c", "it broke"),
        ("Dana likes tea", None),
    ]


@pytest.mark.parametrize(
    "line",
    ["[TODO]", "See [1] [2]", "[a] [b] [c] | see [1]", "[a] [b] [c] | because: [1] [2] [3]", "[a] [b] [c] | because:"],
)
def test_brackets_on_the_line_above_a_fact_are_no_sign_of_wrapping(line):
    lines = [line, "[d] [e] [f] | confidence: 0.9", r"[g] [h] [i] | confidence: 1 | because: \[x\] \[y\] \[z\]"]
    assert Document("\n".join(lines).encode()).lines == lines


def test_what_a_formatter_takes_for_emphasis_stays_as_it_was_learned(memory):
    learn(memory, fact("ci/cleans/__pycache__"))
    change_text(memory, "__pycache__", "**pycache**")
    assert statements(memory) == ["ci cleans __pycache__"]


def test_a_windows_1252_file_is_named_and_stays_in_that_encoding(memory, messages):
    first = "## Learned — 2026-04-14\n[café] [costs] [2 €]\n"
    save(memory, first.encode("cp1252"))
    learn(memory, LATER)
    learn(memory, NEW_PORT, replacing=LATER)
    assert "line 2: the text is not UTF-8, and was read as Windows-1252" in messages.text
    assert memory.workspace.learned.read_text("cp1252") == first + (
        "\n## Learned — 2026-04-16\n"
        "[crêpe shop] [moved to] [&#26481;&#20140;] | confidence: 0.90 | source: [s16:3] | superseded: 2026-04-16\n"
        "[staging API] [listens on] [port 8443] | confidence: 0.90 | source: [s16:1]\n"
    )
    save(memory, memory.workspace.learned.read_text("cp1252"))
    assert statements(memory, *store.IN_FILE) == ["café costs 2 €", LATER.statement, NEW_PORT.statement]


def test_a_line_that_powershell_appends_as_utf_16_is_read(memory):
    learn(memory, NEW_PORT)
    save(memory, text(memory).encode() + "[Dana] [likes] [tea]\r\n".encode("utf-16-le"))
    assert statements(memory) == [NEW_PORT.statement, "Dana likes tea"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("last_end", ["\r\n", ""])
@pytest.mark.parametrize("drink", ["tea", "coco", "thé"])
def test_a_line_that_echo_appends_to_utf_16_is_read_and_stays_legible(memory, encoding, last_end, drink):
    learn(memory, PORT)
    theirs = f"[Dana] [likes] [{drink}]"
    save(memory, f"\ufeff{text(memory).rstrip()}{last_end}".encode(encoding) + f"{theirs}\n".encode())
    learn(memory, NEW_PORT)
    assert statements(memory) == [PORT.statement, f"Dana likes {drink}", NEW_PORT.statement]
    assert f"{theirs}\n\n## Learned — 2026-04-16\n" in memory.workspace.learned.read_text("utf-16")


@pytest.mark.parametrize("last_line", ["東京", "ਰਵਰਵ", "敨汬੯敨汬\n"])
def test_a_last_line_of_utf_16_is_not_taken_for_utf_8(last_line):
    data = f"Notes\n{last_line}".encode("utf-16")
    assert Document(data).to_bytes() == data


@pytest.mark.parametrize("last", [PORT, replace(PORT, until=day(30))], ids=["after a source", "after a date"])
@pytest.mark.parametrize("fields", ["", " | confidence: 0.9"])
def test_a_fact_appended_to_a_line_without_an_end_is_a_fact_of_its_own(memory, last, fields):
    learn(memory, last)
    save(memory, f"{text(memory).rstrip()}[Dana] [likes] [tea]{fields}\n")
    ours, theirs = all_facts(memory)
    assert (ours, theirs.statement) == (last, "Dana likes tea")
    undo(memory)
    assert text(memory).endswith(f"2026-04-14\n[Dana] [likes] [tea]{fields}\n")


@pytest.mark.parametrize("form", ["~~{}~~", "- ~~{}~~ wrong since May", "`{}`"])
def test_a_line_that_is_struck_out_or_quoted_as_code_is_retired(memory, form):
    learn(memory, PORT)
    save(memory, facts_in(text(memory), form.format))
    assert all_facts(memory) == [replace(PORT, status="retired")]


@pytest.mark.parametrize(
    "line",
    [
        "Format: `[subject] [predicate] [object] | confidence: 0.0-1.0 | source: [session]`",
        "- Write `[db] [uses] [MySQL] | confidence: 0.9` and so on.",
    ],
)
def test_prose_that_shows_a_line_as_code_is_no_fact(memory, messages, line):
    save(memory, f"## Learned - 2026-04-14\n{line}\n")
    assert (all_facts(memory), messages.text) == ([], "")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("superseded: 2026-04-16", "superseded: 04/05/2026", "line 7: ignored the date in `superseded: 04/05/2026`"),
        ("confidence: 0.57", "confidence: 57", "line 9: ignored `confidence: 57`: it is not a number from 0 to 1"),
        ("until: 2026-04-30", "until: 04/05/2026", "line 13: ignored `until: 04/05/2026`: it could be day first"),
        ("date: 2026-04-15", "date: 0001-01-01", "line 13: ignored `date: 0001-01-01`: its year is not from 1970"),
        ("## Learned — 2026-04-14", "## 04/05/2026", "line 6: the date in `## 04/05/2026` is unclear"),
        ("## Learned — 2026-04-14", "**Learned — 2026-04-14**", "line 6: the date in `**Learned — 2026-04-14**`"),
    ],
)
def test_a_value_that_cannot_be_read_is_named_and_keeps_what_it_was(memory, written, messages, old, new, message):
    change_text(memory, old, new)
    assert all_facts(memory) == written
    assert message in messages.text


def test_lines_are_numbered_as_an_editor_does_in_a_wrapped_file(memory, messages):
    save(memory, "[a] [b]\n[c] | confidence:\n0.9 [d] [e] [f] | confidence: very\n")
    assert statements(memory) == ["a b c", "d e f"]
    assert "line 3: ignored `confidence: very`" in messages.text


def test_superseded_no_is_no_mark(memory):
    save(memory, "[a] [b] [c] | superseded: No\n[d] [e] [f] | superseded: yes\n")
    assert statements(memory) == ["a b c"]


@pytest.mark.parametrize(
    ("padding", "times", "limit"),
    [(b"x", learned_file.LARGEST_BYTES, "64 MB"), (b"\n", learned_file.MOST_LINES, "1,000,000 lines")],
)
def test_a_file_past_a_limit_is_refused_and_nothing_is_lost(memory, written, padding, times, limit):
    before = text(memory)
    save(memory, before.encode() + padding * times)
    with pytest.raises(ExtractorError, match=rf"learned\.md is past the limit of {limit}"):
        learn(memory, LATER)
    assert memory.workspace.learned.stat().st_size == len(before.encode()) + times
    save(memory, before)
    assert all_facts(memory) == written


def test_an_overlong_line_is_named_and_kept_and_its_neighbours_are_read(memory, messages):
    content = f"[a] [b] [{'c' * difference.LONGEST_LINE}]\n[d] [e] [f]\n"
    save(memory, content)
    learn(memory, NEW_PORT)
    assert statements(memory) == ["d e f", NEW_PORT.statement]
    assert "line 1: it has over 50,000 characters" in messages.text
    assert text(memory).startswith(content)
