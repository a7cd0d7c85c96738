"""Near-valid learned.md files, made by mutating a good one."""

import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.markdown import lines
from extractor.memory.markdown.document import Document
from extractor.memory.memory import Memory
from extractor.memory.undo import undo
from tests.memory.support import day, fact, learn, save, statements, text

GOOD = """\
# Notes

## Learned — 2026-04-14
[api] [listens on] [port 8080] | confidence: 0.95 | source: [s:8-11] | superseded: 2026-04-16
[café] [opens at] [9:00] | confidence: 0.9 | source: [s:12] | until: 2026-05-01 | because: it is warm
- billing | uses | PostgreSQL (source: s:4-5) <!-- id:f1 -->

## Learned — 2026-04-18
[ci] [runs on] [Jenkins] | confidence: 0.7 | source: [s:2] | rule: yes
"""
PIECES = [
    *"[]|\\<>&#;:*_-`\n\r \t\0é\u0301東😀\u00a0\u2028\ufeff",
    *("\n\n", "\r\n", "```\n", "<!--", "-->", "\\[", "\\]", "&#10;", "&#9999999;", "<br>", "[x] [y] [z]"),
    *("| superseded: ", "| because:", "| source:", "| confidence:", "| date: 9999-12-31", "## Learned 2026-04-16"),
]
LAST = "\n\n[last] [line] [stands]\n"
words = st.lists(st.sampled_from(PIECES) | st.text(min_size=1, max_size=3), min_size=1, max_size=5).map("".join)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])


@st.composite
def mutated(draw):
    content = GOOD
    for _ in range(draw(st.integers(1, 6))):
        at = draw(st.integers(0, len(content)))
        content = content[:at] + draw(st.just("") | words) + content[at + draw(st.integers(0, 12)) :]
    return content


@contextmanager
def new_memory():
    with tempfile.TemporaryDirectory() as folder, closing(database.connect(Workspace.open(folder))) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Memory(Workspace.open(folder), db)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


@settings(max_examples=500)
@given(mutated(), encodings)
def test_a_document_gives_back_its_bytes(content, encoding):
    data = content.encode(encoding, "replace")
    assert Document(data).to_bytes() == data


@settings(max_examples=30)
@given(mutated(), encodings, words, st.booleans())
def test_our_writes_keep_every_byte_and_are_found_again(content, encoding, object, is_resave):
    data = (content + LAST).encode(encoding, "replace")
    first, second = replace(fact("ours/has/x", 14), object=object, because=object), fact("ours/has/more", 16)
    with new_memory() as memory:
        if is_resave:
            save(memory, GOOD)
            memory.sync()
        save(memory, data)
        assert "last line stands" in statements(memory)
        learn(memory, first)
        learn(memory, second, replacing=first)
        written = memory.workspace.learned.read_bytes()
        assert is_subsequence(data, written)
        facts = store.facts(memory.db, statuses=store.IN_FILE)
        save(memory, written + Document(written).newline.encode("utf-16-le" if encoding == "utf-16" else "ascii"))
        memory.sync()
        assert store.facts(memory.db, statuses=store.IN_FILE) == facts
        save(memory, written)
        undo(memory)
        undo(memory)
        assert memory.workspace.learned.read_bytes() == data


@settings(max_examples=200)
@given(
    st.tuples(words, words, words, words), st.sampled_from(["Notes é\n".encode(name) for name in ("cp1252", "utf-16")])
)
@example(("\\]", "[", "[", "["), b"Notes\n")
@example(("a", "b", "c", "[x] [y] [z]"), b"Notes\n")
@example(("a", "b", "c", "Â¡"), b"Notes \xe9\n")
def test_any_fact_reads_back_the_same_from_a_file_in_any_encoding(texts, first):
    subject, predicate, object, because = texts
    written = replace(fact("a/b/c"), subject=subject, predicate=predicate, object=object, because=because)
    document = Document(first)
    document.insert(1, [document.spell(lines.render(written))] * 2)
    _, line, _ = Document(document.to_bytes()).lines
    read = lines.read(line, day(14), day(14)).fact
    assert (read.subject, read.predicate, read.object, read.because) == texts


@pytest.mark.parametrize(
    "unit",
    [" ", "[", "\\[", " [a\\]", " \\[a]", " [a]", "\\", "|", "| because:", "<!--", "(source:", "[a\n", "|\n", "*"],
)
def test_a_pumped_line_takes_no_longer_than_its_length(memory, unit):
    pumped = unit * (300_000 // len(unit))
    save(memory, f"[a] [b] [c] | confidence:\n0.9 | because: {pumped}\n\n{pumped[:49_000]}{LAST}")
    assert "last line stands" in statements(memory)


def test_many_lines_that_state_the_same_are_taken_in(memory):
    save(memory, "".join(f"[a] [b] [c] <!-- {number} -->\n" for number in range(5_000)))
    assert len(statements(memory)) == text(memory).count("\n")
