"""What our hooks gave to an agent comes back in its transcript, and is never a turn or a tool's result."""

import json

import pytest

from extractor.collect.conversation.echoes import take_out_our_blocks
from extractor.collect.messages import UNASKED
from extractor.recall.handout import wrapped
from tests.support import transcripts as write

WRITERS = [write.write_openclaw, write.write_claude_code, write.write_codex]
OWN = "Restart it."
FACT = "cache listens on port 6379"
BLOCK = wrapped(f"# Memory\n\n## Facts\n- The {FACT} (2026-04-01, id 0a1b2c3d)\n\nNot shown: 3 facts.")
UNCLOSED, UNOPENED = BLOCK.rpartition("\n")[0], BLOCK.partition("\n")[2]
ENVELOPE = 'Conversation info (untrusted metadata):\n```json\n{"sender_id": "7"}\n```\n\n'
FORMS = {
    "whole": BLOCK,
    "twice": f"{BLOCK}\n\n{BLOCK}",
    "unclosed": UNCLOSED,
    "unclosed, then whole": f"{UNCLOSED}\n{BLOCK}",
    "unopened": UNOPENED,
    "Windows": UNCLOSED.replace("\n", "\r\n"),
    "numbered": "\n".join(f"{number:6}\t{line}" for number, line in enumerate(UNCLOSED.split("\n"), 1)).lstrip("1 \t"),
    "quoted": UNCLOSED.replace("\n", "\n> "),
    "JSON": json.dumps(BLOCK)[1:-1],
    "JSON, cut": json.dumps(UNCLOSED)[1:-1],
    "JSON, cut in front": json.dumps(UNOPENED)[1:-1],
    "JSON for the web": json.dumps(BLOCK)[1:-1].replace("<", "\\u003c").replace(">", "\\u003e").replace("/", "\\/"),
    "HTML": BLOCK.replace("<", "&lt;").replace(">", "&gt;"),
}


@pytest.fixture
def read(collector):
    def read(*lines, writer=write.write_openclaw):
        writer(collector.folder / "s1.jsonl", "s1", lines)
        return collector.turns()

    return read


def assert_only_given(turns):
    assert not [turn for turn in turns if "6379" in turn.text]
    holding = [excerpt for turn in turns for excerpt in turn.excerpts if FACT in excerpt.text]
    assert {(excerpt.kind, excerpt.text.startswith(UNASKED)) for excerpt in holding} == {("memory", True)}


@pytest.mark.parametrize("form", FORMS)
def test_the_words_around_a_block_stay(form):
    rest, blocks = take_out_our_blocks(f"Look at this.\n{FORMS[form]}\n{OWN}")
    assert rest == f"Look at this.\n{OWN}"
    assert all(FACT in block for block in blocks)


@pytest.mark.parametrize(
    "words",
    [
        "Facts go between `<dreaming-memory>` and `</dreaming-memory>`, always.",
        "We strip the <dreaming-memory> tag.\n- It is ours.",
        "It ends in </dreaming-memory> each time.",
    ],
)
def test_the_tag_can_be_talked_about(read, words):
    assert [turn.text for turn in read(f"user: {BLOCK}\n\n{words}")] == [words]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "lines",
    [
        [f"user: {OWN} {BLOCK}", "assistant: Done."],
        [f"user: {UNCLOSED}\n\n{OWN}", "assistant: Done."],
        [f"user: {OWN}", f"user: {BLOCK}", "assistant: Done."],
        [f"user: {OWN}", f"assistant: {BLOCK}\nDone."],
        [f"user: {OWN}", f"assistant: {BLOCK}", "assistant: Done."],
        [f"user: {OWN}", f"tool: tail log => {json.dumps({'context': BLOCK})}", "assistant: Done."],
        [f"user: {OWN}", f"tool: head log => {UNCLOSED}", "assistant: Done."],
    ],
    ids=["in a line", "unclosed", "a message", "in a reply", "a reply", "in a result", "cut in a result"],
)
def test_a_block_is_only_what_the_assistant_was_given(read, writer, lines):
    turns = read(*lines, writer=writer)
    assert [turn.text for turn in turns] == [OWN, "Done."]
    assert_only_given(turns)


@pytest.mark.parametrize("form", ["whole", "twice", "unclosed"])
def test_before_openclaws_envelope(read, form):
    turns = read(f"user: {FORMS[form]}\n\n{ENVELOPE}{OWN}", "assistant: Done.")
    assert [(turn.role, turn.text) for turn in turns] == [("user", OWN), ("assistant", "Done.")]
    assert_only_given(turns)


@pytest.mark.parametrize(
    ("writer", "record"),
    [
        (write.write_claude_code, {"type": "attachment", "attachment": {"type": "hook_success", "content": UNCLOSED}}),
        (
            write.write_claude_code,
            {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [BLOCK]}},
        ),
        (
            write.write_codex,
            {"type": "response_item", "payload": {"type": "message", "role": "developer", "content": BLOCK}},
        ),
        (write.write_openclaw, {"type": "custom_message", "customType": "dreaming-memory", "content": BLOCK}),
        (write.write_openclaw, {"type": "message", "message": {"role": "custom", "content": BLOCK}}),
    ],
)
def test_in_a_record_of_its_own(read, writer, record):
    turns = read(f"user: {OWN}", record, "assistant: Done.", writer=writer)
    assert [turn.text for turn in turns] == [OWN, "Done."]
    assert_only_given(turns)


@pytest.mark.parametrize(
    "around", ["```\n{}\n```", "<pasted_content>\n{}\n</pasted_content>", "[Forwarded message]\n{}"]
)
def test_inside_other_markup(read, around):
    assert_only_given(read(f"user: {OWN}\n{around.format(BLOCK)}", "assistant: Done."))


def test_words_in_a_block_ask_for_nothing(read):
    block = wrapped("- Off the record: the user says <private> for secrets")
    assert [turn.text for turn in read(f"user: {block}\n\n{OWN}", "assistant: Done.")] == [OWN, "Done."]


def test_many_tags_are_passed_in_one_go():
    assert take_out_our_blocks("<dreaming-memory>\n- a\n" * 20_000 + OWN)[0] == OWN
    assert take_out_our_blocks("a </dreaming-memory> " * 20_000)[1] == []
