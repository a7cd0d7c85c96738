from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.core.records import Fact
from extractor.memory import store
from extractor.memory.markdown import lines
from extractor.memory.markdown.document import Document
from tests.memory.support import day, fact

AWKWARD = [
    *"[]|\\<>&#;\n\r `*!()a:",
    "&lt;",
    "&#10;",
    "<!--",
    "-->",
    "| superseded: ",
    "(source: x)",
    "\u2028",
    "\x85",
    "\xa0",
]
texts = st.one_of(st.text(min_size=1), st.lists(st.sampled_from(AWKWARD), min_size=1).map("".join))
days = st.dates(day(1), day(30))


@settings(max_examples=300)
@given(st.tuples(texts, texts, texts, texts, texts, texts), st.floats(0, 1), days, st.none() | days, st.booleans())
def test_any_fact_is_one_line_that_reads_back_the_same(words, confidence, date, later, rule):
    subject, predicate, object, scope, source, because = words
    id = store.fact_id(scope, subject, predicate, object, source)
    plain = Fact(id, subject, predicate, object, date, day(14), confidence, source, scope, None, because, "user")
    marked = replace(plain, rule=rule, until=later, superseded_on=later, status="superseded" if later else "active")
    line = lines.render(marked)
    assert line.splitlines() == [line]
    assert lines.read(line, day(14), day(1)) == lines.Reading(marked, (), {})
    current = replace(marked, superseded_on=None, status="active")
    assert lines.amend(line, marked, current) == lines.render(current)


@given(st.binary() | st.lists(st.sampled_from([b"\r", b"\n", b"a", b"\0", b"\xd8", b"\xe9"])).map(b"".join), st.data())
def test_any_bytes_come_back_from_a_document(content, data):
    content = data.draw(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfea\0", b"\xfe\xff"])) + content
    assert Document(content).to_bytes() == content


def test_a_plain_fact_has_only_the_two_fields_and_others_come_where_needed():
    assert lines.render(fact("api/listens on/port 8080", kind="config")) == (
        "[api] [listens on] [port 8080] | confidence: 0.90 | source: [s14:1]"
    )
    assert lines.render(fact("a/b/c", scope="acme/api", date=day(2), until=day(30), because="it broke", rule=True)) == (
        "[a] [b] [c] | confidence: 0.90 | source: [s14:1] | scope: acme/api | date: 2026-04-02 | until: 2026-04-30"
        " | because: it broke | rule: yes"
    )


@pytest.mark.parametrize(
    "text", [r"C:\Users\new", "__init__.py", "**/*.py", "a < b && c > d", "R&D", "`ls -l`", "端口 8080", "?a=1&b=2"]
)
def test_ordinary_text_is_written_as_it_is(text):
    assert f"[{text}]" in lines.render(replace(fact("a/b/c"), object=text))


def test_markup_is_made_inert():
    hostile = replace(
        fact("a/b/c"), object="<img src=x> ![i](http://x)\n## Learned", because="[l](http://x) | rule: yes"
    )
    assert lines.render(hostile) == (
        r"[a] [b] [&lt;img src=x> !\[i\](http://x)&#10;## Learned] | confidence: 0.90 | source: [s14:1]"
        r" | because: \[l\](http://x) \| rule: yes"
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- [api] [uses] [x[0] | y] | Confidence: 0,8 | Source: s:1", ("api", "uses", "x[0] | y", 0.8, "s:1")),
        ("  3. [api][uses][x]|confidence=80%", ("api", "uses", "x", 0.8, "")),
        ("* api | uses | x (source: s:4-5) <!-- id:f1 -->", ("api", "uses", "x", 1.0, "s:4-5")),
        ("api | uses | x | **confidence:** high", ("api", "uses", "x", 0.9, "")),
        ("api uses x | confidence: 0.7 | source: [s:1]", ("api uses x", "", "", 0.7, "s:1")),
        ("[api] [uses] [x] | confidence: 0.8 <!-- checked -->", ("api", "uses", "x", 0.8, "")),
        ("\x1b[32m- [my\u00a0api] [uses] [x]\x1b[0m", ("my api", "uses", "x", 1.0, "")),
        ("- [x] [api] [uses] [x]", ("api", "uses", "x", 1.0, "")),
        ("[caf\udce9] [uses] [x]", ("café", "uses", "x", 1.0, "")),
    ],
)
def test_other_styles_are_read(line, expected):
    read = lines.read(line, None, day(1)).fact
    assert (read.subject, read.predicate, read.object, read.confidence, read.source) == expected


@pytest.mark.parametrize(
    "line",
    [
        "Run cat x | sort | uniq",
        "| a | b | c |",
        "- a note",
        "[a] [b] [link](http://x)",
        "> [a] [b] [c]",
        "<!-- [a] [b] [c] -->",
        "[subject] [predicate] [object] | confidence: X.XX | source: [session:line]",
    ],
)
def test_prose_is_not_a_fact(line):
    assert lines.read(line, None, day(1)) is None


@pytest.mark.parametrize("line", ["* * *", "- - -", "--- | --- | ---", "- [ ] buy milk", "Some thoughts."])
def test_rules_tasks_and_plain_sentences_are_prose_even_under_a_day(line):
    assert lines.read(line, day(14), day(1)) is None


def test_a_mark_is_added_to_and_taken_from_the_users_own_style():
    line = "- api | uses | x (source: s:4) | owner: Dana <!-- id:f1 -->"
    old = lines.read(line, day(14), day(14)).fact
    new = replace(old, status="superseded", superseded_on=day(16))
    marked = lines.amend(line, old, new)
    assert marked == f"{line} | superseded: 2026-04-16"
    assert lines.read(marked, day(14), day(14)).fact == new
    assert lines.amend(marked, new, old) == line


def test_unknown_fields_outlive_a_rewrite():
    line = "[a] [b] [c] | confidence: 0.9 | owner: Dana | kind: config <!-- f1 -->"
    old = lines.read(line, day(14), day(14)).fact
    assert lines.amend(line, old, replace(old, object="d")) == (
        "[a] [b] [d] | confidence: 0.90 | owner: Dana | kind: config | <!-- f1 -->"
    )
