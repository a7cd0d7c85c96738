from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.core.records import Excerpt, Turn
from extractor.propose.packing import CHUNK_CHARS, PART_CHARS, condensed, pack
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


def sent(turns):
    (chunk,) = packed(turns)
    return list(condensed(chunk.passages))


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
    turns[3] = replace(turns[3], excerpts=(Excerpt("tool", "limit = 512"),))

    assert [(turn.line, turn.text) for turn in sent(turns)] == [
        (1, long),
        (4, "The limit is 512."),
        (5, "Done.\n| a | b |\n|---|---|\n    f(**kwargs, **more) in src/**/x/**"),
        (6, "(the same as line 1)"),
        (7, "Fine."),
    ]


WITH_A_TOOL = ["user: Where are the backups?", "tool: /mnt/disk", "assistant: On the old disk."]
CHAT = ["user: Move them.", "assistant: They go to the NAS from now on.", "assistant: Anything else?"]


@pytest.mark.parametrize(
    "lines", [CHAT, WITH_A_TOOL + CHAT, ["user: And?", "assistant: We agreed, for the NAS:", "assistant: Weekly."]]
)
def test_a_chats_short_messages_in_a_row_are_all_sent(lines):
    turns = conversation(*lines)
    assert sent(turns) == turns


def test_a_replys_end_is_sent_though_a_reminder_follows_it():
    *turns, reminder = conversation(*WITH_A_TOOL, "assistant: Time to leave.")
    turns.append(replace(reminder, at=reminder.at + timedelta(hours=1)))
    assert sent(turns) == turns


def test_the_short_end_of_a_long_turn_is_no_narration():
    end = "So the backups go to the NAS."
    long = "word " * (PART_CHARS // 5 - 1) + "end.\n" + end
    assert end in [turn.text for turn in sent(conversation("tool: ok", f"assistant: {long}", "assistant: Done."))]
