"""Queries and replies of any shape and length."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.workspace import Workspace
from extractor.memory.selection import Selection, Visible
from extractor.recall.answers import open_memory
from extractor.recall.cited import cited_facts
from extractor.recall.scopes import find_scope
from extractor.recall.search import Search
from extractor.recall.why import why

SYNTAX = st.sampled_from(
    [*"\"'*^:(){}+-,%_\\\0\udcff\u0301\u200d", "AND", "OR", "NOT", "NEAR(", "text:", "İ", "ß", "数"]
)
NOISE = st.lists(SYNTAX | st.text(max_size=6) | st.just(" "), max_size=12).map("".join)


@pytest.fixture
def memory(nights, learn):
    learn("[staging API] [listens on] [port 8443]", "[数据库] [改到] [凌晨]")
    with open_memory(Workspace.open(nights.root)) as opened:
        yield opened


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(NOISE, NOISE)
def test_noise_never_hides_a_word_and_raises_only_our_errors(memory, before, after):
    found = Search(memory).recall(f"{before} staging 8443 {after}", Selection(), 10)
    assert "port 8443" in [fact.object for fact in found]
    with suppress(UsageError):
        Search(memory).recall(before, Selection(Visible((find_scope(memory.db, after),))), 10)
    with suppress(UsageError):
        why(memory.db, before).render()


def test_a_very_long_query_is_cut_or_refused_with_the_limit(nights, memory):
    words = "staging " + " ".join(f"w{number}" for number in range(200_000))
    result = nights.run("recall", words)
    assert ("port 8443" in result.out, "the last 4,000 characters" in result.err) == (True, True)
    result = nights.run("why", words)
    assert (result.code, "over 4,000 characters" in result.err, len(result.err) < 200) == (2, True, True)


def test_many_facts_are_held_against_a_long_reply_without_reading_it_again():
    day = date(2026, 4, 1)
    facts = [Fact(f"id{n}x", f"worker w{n}", "listens on", f"port {n}", day, day, 1, "") for n in range(2000, 5000)]
    reply = " ".join(f"x{number}" for number in range(40_000)) + " worker w4321 is on port 4321"
    assert [fact.object for fact in cited_facts(facts, "Which port?", reply)] == ["port 4321"]
