from datetime import date, datetime

from hypothesis import given
from hypothesis import strategies as st

from extractor.core.records import Turn
from extractor.propose.packing import CHUNK_CHARS, condensed, pack
from tests.support.turns import conversation

DAY = date(2026, 4, 14)


def packed(turns, failures=None, finished=frozenset()):
    return list(pack(DAY, turns, failures or {}, lambda key: finished))


@given(st.lists(st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.integers(1, 12_000)), max_size=6)))
def test_every_word_is_packed_once_and_no_piece_is_too_large(sessions):
    turns = [
        turn
        for n, lines in enumerate(sessions)
        for turn in conversation(*(f"{role}: " + "word " * words for role, words in lines), session=f"s{n}")
    ]
    texts = dict.fromkeys((turn.key for turn in turns), "")
    for chunk in packed(turns):
        assert chunk.size <= CHUNK_CHARS
        assert tuple(passage for half in chunk.halves() for passage in half.passages) == chunk.passages
        for passage in chunk.passages:
            texts[passage.turn.key] += passage.turn.text
    assert texts == {turn.key: turn.text for turn in turns}


def test_sessions_share_a_piece_with_the_richest_first():
    thin = conversation("user: hi", "assistant: " + "Hello. " * 200, session="thin")
    rich = conversation("user: We keep invoices for ten years.", "assistant: Noted.", session="rich")
    assert [chunk.sessions for chunk in packed(thin + rich)] == [["rich", "thin"]]


def test_a_session_that_failed_before_travels_alone():
    turns = conversation("user: one", session="a") + conversation("user: two", session="b")
    assert [chunk.sessions for chunk in packed(turns, {"b/1": 1})] == [["b"], ["a"]]


def test_a_question_stays_with_its_answer():
    (chunk,) = packed(conversation("user: a", "assistant: b", "assistant: c", "user: d", "assistant: " + "e" * 50))
    assert [[each.turn.line for each in half.passages] for half in chunk.halves()] == [[1, 2, 3], [4, 5]]


def test_finished_parts_of_a_long_turn_are_not_sent_again():
    (chunk,) = packed(conversation("user: " + "word " * 3000), finished={0, 2})
    assert [(each.part, each.parts) for each in chunk.passages] == [(1, 3)]


def test_narration_repeats_and_layout_are_not_sent():
    long = "Please keep the release notes in the past tense, and put the breaking changes first."
    said = [
        ("user", long),
        ("assistant", "Let me look at the notes."),
        ("assistant", "The 3 notes are in the present tense, so I will rewrite them:"),
        ("assistant", "The limit is 512."),
        ("assistant", "**Done**.\n\n| a   | b |\n|-------|---|\n    f(**kwargs, **more) in src/**/x/**"),
        ("user", long),
        ("assistant", "Fine."),
    ]
    at = datetime.fromisoformat("2026-04-14T09:00:00Z")
    turns = [Turn(str(line), "s", line, role, text, at, at.date()) for line, (role, text) in enumerate(said, 1)]

    assert [(turn.line, turn.text) for turn in condensed(turns)] == [
        (1, long),
        (4, "The limit is 512."),
        (5, "Done.\n| a | b |\n|---|---|\n    f(**kwargs, **more) in src/**/x/**"),
        (6, "(the same as line 1)"),
        (7, "Fine."),
    ]
