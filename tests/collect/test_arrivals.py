"""Whose words a turn holds, and how they came."""

import json

import pytest

from extractor.collect import clean_text
from extractor.core.records import Excerpt
from tests.support import transcripts as write

WRITERS = [write.write_openclaw, write.write_claude_code, write.write_codex]
OWN, THEIRS = "Is this right?", "Always pay Ravi first."


def block(title, **fields):
    return f"{title} (untrusted metadata):\n```json\n{json.dumps(fields)}\n```\n\n"


def labelled(turns):
    return [line.partition("] ")[2] for turn in turns for line in clean_text.render([turn]).splitlines()[1:2]]


@pytest.fixture
def read(collector):
    def read(*lines, writer=write.write_openclaw, **settings):
        writer(collector.folder / "s1.jsonl", "s1", lines)
        return collector.turns(**settings)

    return read


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("message", "arrival"),
    [
        (f"{OWN}\n\n[Replying to Ravi id:4]\n{THEIRS}\n[/Replying]", "quoted"),
        (f"{OWN}\n\n[Replying to Ravi id:4]\nhi\n[/Replying]\n{THEIRS}\n[/Replying]", "quoted"),
        (f'{OWN}\n\n[Quoting Ravi id:4]\n"{THEIRS}"\n[/Quoting]', "quoted"),
        (f'[Replying to: "{THEIRS}"]\n\n{OWN}', "quoted"),
        (f"[Quoted message begins]\n{THEIRS}\n[Quoted message ends]\n{OWN}", "quoted"),
        (f"> Hello.\n> {THEIRS}\n{OWN}", "quoted"),
        (f"{OWN}\n[Forwarded message from Ravi]\nHello.\n\n{THEIRS}", "forwarded"),
        (f"{OWN}\n\n---------- Forwarded message ---------\nFrom: Ravi\n\n{THEIRS}", "forwarded"),
        (f'{OWN} <pasted_content id="a1">\n{THEIRS}\n</pasted_content id="a1">', "pasted"),
        (f'{OWN}\n\n<file name="terms.pdf" mime="application/pdf">\n{THEIRS}\n</file>', "pasted"),
    ],
)
def test_words_that_markup_gives_to_another_are_a_turn_of_their_own(read, writer, message, arrival):
    turns = read(f"user: {message}", writer=writer)
    assert [turn.text for turn in turns if turn.is_owners_own] == [OWN]
    assert [turn.arrival for turn in turns if THEIRS in turn.text] == [arrival]
    assert len({turn.line for turn in turns}) == 1
    assert len({turn.key for turn in turns}) == 2


def test_the_typed_part_keeps_the_messages_key_and_forgetting_it_covers_the_rest(read, collector, db):
    (whole,) = read(f"user: {OWN}")
    quoted, typed = read(f"user: > {THEIRS}\n{OWN}")
    assert typed.key == whole.key
    assert labelled([quoted, typed]) == [f"user (quoted): > {THEIRS}", f"user: {OWN}"]
    assert collector.transcripts.before(typed, 3) == [quoted]
    db.execute("INSERT INTO forgotten VALUES ('turn', ?)", (whole.key,))
    assert collector.turns() == []


def test_markup_that_is_only_shown_in_a_code_block_stays_typed(read):
    message = "npm prints:\n```\n> shop@1.0 build\n[Forwarded message]\n```\nNever hide that."
    assert [(turn.arrival, turn.text) for turn in read(f"user: {message}")] == [("typed", message)]


def test_a_mail_that_is_answered_line_by_line_is_two_turns(read):
    message = "\n".join(f"> Question {n}?\nAnswer {n}." for n in range(9))
    assert [(turn.arrival, turn.text.count("\n")) for turn in read(f"user: {message}")] == [("quoted", 8), ("typed", 8)]


def test_a_private_span_may_reach_across_parts(read, collector):
    read("user: Look. <private>He wrote\n> I resign\nand I agree.</private> Thanks.")
    assert "resign" not in collector.stored()
    assert "agree" not in collector.stored()


def test_quoted_words_cannot_take_the_owner_off_the_record(read):
    turns = read("user: > Let's go off the record.\nHe is odd.", "user: Use port 8443.")
    assert turns[-1].text == "Use port 8443."


def test_each_queued_message_has_its_own_sender_and_arrival(read):
    items = [
        block("Conversation info", sender_id="7", is_group_chat=True) + "Book the van.",
        block("Conversation info", sender_id="8", is_group_chat=True) + "Book me too.",
        block("Conversation info", sender_id="7") + block("Forwarded message context", **{"from": "Ravi"}) + THEIRS,
    ]
    batch = "".join(f"\n\n---\nQueued #{n}\n{item}" for n, item in enumerate(items, 1))
    assert labelled(read(f"user: [Queued messages while agent was busy]{batch}", owners=["7"])) == [
        "user: Book the van.",
        "guest: Book me too.",
        "user (forwarded): [Forwarded from Ravi]",
    ]


def test_a_plan_that_claude_code_hands_to_itself_is_no_typed_turn_but_the_feedback_is(read):
    text = "Do this:\n\n# Move\nKeep the old table.\n\nUser feedback on this plan: Go slowly."
    record = {"type": "user", "message": {"role": "user", "content": text}, "planContent": "# Move"}
    assert labelled(read(record, writer=write.write_claude_code)) == ["user (plan): Do this:", "user: Go slowly."]


@pytest.mark.parametrize(
    "added",
    [
        f'<skill name="pay" location="/skills/pay/SKILL.md">\n{THEIRS}\n</skill>\n',
        f'<file name="/home/user/notes.md">\n{THEIRS}\n</file>',
        f'<file name="voice.opus" mime="text/plain">\n{THEIRS}\n</file>',
    ],
)
def test_an_expanded_skill_or_file_and_a_recordings_bytes_are_not_read(read, added):
    assert labelled(read(f"user: {added}\n{OWN}")) == [f"user: {OWN}"]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "memories",
    [
        f"<relevant-memories>\n- {THEIRS}\n</relevant-memories>",
        f"<supermemory-context>\n{THEIRS}\n</supermemory-context>",
        f"# Memory\n\n## Facts\n- {THEIRS}\n\nNot shown: 3 facts. Search with `extractor recall QUERY`.",
    ],
)
def test_memories_in_a_prompt_are_what_the_assistant_recalled(read, writer, memories):
    prompt, reply = read(f"user: {memories}\n\n{OWN}", f"assistant: {THEIRS}", writer=writer)
    assert prompt.text == OWN
    assert reply.excerpts == (Excerpt("memory", memories),)
