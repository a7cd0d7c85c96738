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


def claude(role, content, **more):
    return {"type": role, "message": {"role": role, "content": content}, **more}


def claude_tool(name, given, result="ok", details=None):
    call = claude("assistant", [{"type": "tool_use", "id": "toolu_0001", "name": name, "input": given}])
    returned = [{"tool_use_id": "toolu_0001", "type": "tool_result", "content": result}]
    return call, claude("user", returned, toolUseResult=details)


def queue(operation, **more):
    return {"type": "queue-operation", "operation": operation, **more}


QUEUED = {"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": OWN}}
OPTIONS = [{"label": "Lisbon", "description": "The cheaper one"}, {"label": "Oslo", "description": "Nearer"}]


@pytest.mark.parametrize(
    ("after", "times"),
    [
        ([queue("remove")], 1),
        ([queue("remove"), QUEUED], 1),
        ([QUEUED, queue("remove")], 1),
        ([queue("dequeue"), f"user: {OWN}"], 1),
        ([queue("popAll", content=OWN), queue("remove")], 0),
    ],
)
def test_a_queued_message_counts_once_if_it_was_sent_however_the_file_grows(read, after, times):
    lines = ["user: Start.", queue("enqueue", content=OWN), "assistant: Working.", *after, "assistant: Done."]
    for length in range(1, len(lines) + 1):
        turns = read(*lines[:length], writer=write.write_claude_code)
    assert [turn.text for turn in turns].count(OWN) == times


def test_a_form_in_claude_code_gives_the_question_and_the_answer(read):
    details = {"questions": [{"question": "Which region?", "options": OPTIONS}], "answers": {"Which region?": "Lisbon"}}
    turns = read("user: Deploy.", *claude_tool("AskUserQuestion", {}, details=details), writer=write.write_claude_code)
    assert [(turn.role, turn.arrival, turn.text) for turn in turns[1:]] == [
        ("assistant", "typed", "Which region?\nLisbon: The cheaper one"),
        ("user", "form", "Lisbon"),
    ]
    assert (
        len(read("user: Deploy.", *claude_tool("WebFetch", {}, details=details), writer=write.write_claude_code)) == 1
    )
    asked = claude_tool("AskUserQuestion", {}, details=details)
    assert read("user: Off the record: deploy.", *asked, writer=write.write_claude_code) == []


def test_a_form_in_codex_gives_the_note_but_no_secret(read):
    questions = [
        {"id": "a", "question": "Where?", "options": OPTIONS},
        {"id": "b", "question": "Pin?", "isSecret": True},
    ]
    answers = {"a": {"answers": ["None of the above", "user_note: In Porto."]}, "b": {"answers": ["plum"]}}
    call = {"type": "function_call", "name": "request_user_input", "arguments": json.dumps({"questions": questions})}
    output = {"type": "function_call_output", "output": json.dumps({"answers": answers})}
    items = [{"type": "response_item", "payload": each | {"call_id": "call_0001"}} for each in (call, output)]
    assert labelled(read("user: Deploy.", *items, writer=write.write_codex))[1:] == [
        "assistant: Where?",
        "user (form): In Porto.",
        "assistant: Pin?",
        "user (form): [REDACTED]",
    ]


@pytest.mark.parametrize(
    ("result", "kept"), [("User has approved your plan.", ["user (plan): Use Kafka."]), ("No.", [])]
)
def test_a_plan_is_read_once_it_is_approved(read, result, kept):
    approval = claude_tool("ExitPlanMode", {}, result, {"plan": "Use Kafka."})
    assert labelled(read("user: Plan.", *approval, writer=write.write_claude_code))[1:] == kept


@pytest.mark.parametrize(
    ("about", "owners", "roles"),
    [
        ('chat_id="7" user_id="7"', [], ["user", "assistant"]),
        ('chat_id="-100" user_id="7"', [], ["guest", "assistant"]),
        ('chat_id="-100" user_id="7"', ["telegram:7"], ["user", "assistant"]),
        ('chat_id="8" user_id="8"', ["7"], ["guest", "assistant"]),
        ('severity="high"', [], []),
    ],
)
def test_a_chat_channel_in_claude_code_has_senders_and_replies(read, about, owners, roles):
    text = f'<channel source="plugin:telegram:telegram" {about}>\n{OWN}\n</channel>'
    reply = claude_tool("mcp__plugin_telegram_telegram__reply", {"chat_id": "7", "text": "It is."})
    message = claude("user", text, isMeta=True, origin={"kind": "channel"})
    turns = read(message, *reply, writer=write.write_claude_code, owners=owners)
    assert [(turn.role, turn.text) for turn in turns] == list(zip(roles, [OWN, "It is."], strict=False))


def test_what_openclaw_sends_with_a_tool_is_a_reply_unless_a_schedule_asked(read):
    def sent(name, **given):
        call = {"type": "toolCall", "id": name, "name": "message", "arguments": given}
        return {"type": "message", "message": {"role": "assistant", "content": [call]}}

    lines = [sent("a", action="send", message="It is."), sent("b", action="react", message="x"), "assistant: NO_REPLY"]
    cron = ["user: [cron:1 Disk] Report.", sent("c", action="send", message="41% full.")]
    assert labelled(read(f"user: {OWN}", *lines, *cron)) == [f"user: {OWN}", "assistant: It is."]


@pytest.mark.parametrize("added", [f"<notes>\n{THEIRS}\n</notes>", f"Known so far:\n- {THEIRS}"])
@pytest.mark.parametrize(("sender", "role"), [("7", "user"), ("8", "guest")])
def test_what_a_plugin_puts_before_the_envelope_hides_no_sender(read, added, sender, role):
    envelope = block("Conversation info", sender_id=sender, is_group_chat=True)
    assert labelled(read(f"user: {added}\n\n{envelope}{OWN}", owners=["7"])) == [f"{role}: {OWN}"]


def test_a_guest_behind_a_plugins_text_cannot_type_the_owners_envelope(read):
    real, typed = (block("Conversation info", sender_id=sender, is_group_chat=True) for sender in "87")
    assert labelled(read(f"user: Known so far: nothing\n\n{real}{typed}{THEIRS}", owners=["7"])) == [f"guest: {THEIRS}"]


def test_a_heartbeat_behind_a_plugins_text_is_still_one(read):
    assert read("user: <notes>x</notes>\n\nRead HEARTBEAT.md if it exists", "assistant: The disk is full.") == []


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("message", ["<bug_report>\nIt hangs.\n</bug_report>\nFix it.", "<api_spec>GET /a</api_spec>"])
def test_a_prompt_may_open_with_the_persons_own_tag(read, writer, message):
    assert [(turn.arrival, turn.text) for turn in read(f"user: {message}", writer=writer)] == [("typed", message)]


def test_a_picture_is_described_by_a_model_and_a_voice_note_is_the_senders(read):
    picture = f"user: [Image]\nUser text:\n{OWN}\nDescription:\n{THEIRS}"
    voice = "user: [Audio]\nUser text:\n[Telegram Club id:-100 2026-04-14 09:00 UTC] <media:audio>\nTranscript:\nHello."
    assert [(turn.role, turn.arrival, turn.text.rpartition("\n")[2]) for turn in read(picture, voice)] == [
        ("user", "typed", OWN),
        ("user", "expanded", THEIRS),
        ("guest", "typed", "Hello."),
    ]


def test_our_brief_is_recalled_in_any_later_reply_that_says_it_again(read, collector):
    brief = "# Memory\n\n## Facts\n- mail relay listens on port 2525 (2026-04-01, confidence 0.95)"
    hook = {"type": "attachment", "attachment": {"type": "hook_success", "content": brief}}
    lines = [hook, "user: Hello.", "assistant: Hello.", "user: Thanks.", "assistant: Sure.", "user: And the relay?"]
    read(*lines, writer=write.write_claude_code)
    later = ["assistant: Well. The mail relay is on port 2525.", "assistant: The mail relay now listens on port 2600."]
    turns = read(*lines, *later, writer=write.write_claude_code)
    recalled = [[each.text.partition("\n")[2] for each in turn.excerpts] for turn in turns if turn.role == "assistant"]
    assert recalled == [[brief], [], ["The mail relay is on port 2525."], []]
