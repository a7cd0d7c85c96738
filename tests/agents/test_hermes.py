import json

import pytest

from extractor.agents.hermes import AGENT
from tests.agents.cases.hermes import DUMP, write
from tests.agents.databases import START
from tests.agents.subject import Subject

SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] They chose a port.\n\n--- END OF CONTEXT SUMMARY — respond below ---"


@pytest.fixture
def hermes(home, workspace, db):
    return Subject("hermes", home, workspace, db)


def chat(user, kind="dm", key=None):
    key = f"agent:main:telegram:{kind}:{key or user}"
    return {"source": "telegram", "user_id": user, "chat_type": kind, "session_key": key, "cwd": None}


def at(seconds, role, content, **more):
    return role, {"content": content, "timestamp": START + seconds, **more}


@pytest.mark.parametrize(
    ("allowed", "owners", "session", "role"),
    [
        ("42", [], chat("42"), "user"),
        ('"42" # mine', [], chat("42"), "user"),
        ("42", [], chat("77"), "guest"),  # paired later
        ("42,77", [], chat("42"), "guest"),
        ("", [], chat("42"), "guest"),
        ("42,77", ["telegram:42"], chat("42"), "user"),
        ("42,77", ["discord:42"], chat("42"), "guest"),
        ("42", [], chat("42", "group", "-100:42"), "user"),
        ("42", [], chat("77", "group", "-100:77"), "guest"),
        ("42", ["42"], chat("42", "thread", "-100:5"), "guest"),  # shared, and only begun by the owner
        ("42", [], {"source": "api_server", "cwd": None}, "guest"),
    ],
)
def test_only_the_owners_words_are_the_owners(hermes, workspace, allowed, owners, session, role):
    path = write(hermes.home, ["user: Deploys go out on Fridays."], **session)
    path.with_name(".env").write_text(f"TELEGRAM_BOT_TOKEN=dummy\nTELEGRAM_ALLOWED_USERS={allowed}\n")
    (workspace.root / "extractor.toml").write_text(f"owners = {json.dumps(owners)}\n")
    assert [(turn.role, turn.scope) for turn in hermes.turns()] == [(role, "main")]


def test_what_it_only_overheard_is_a_guests(hermes):
    write(hermes.home, [("user", {"content": "[Raj] I am on call.", "observed": 1})])
    assert [turn.role for turn in hermes.turns()] == ["guest"]


@pytest.mark.parametrize("source", ["cron", "subagent", "webhook", "tool"])
def test_a_session_with_no_person_is_left_out(hermes, source):
    write(hermes.home, ["user: Check the disk.", "assistant: It is full."], source=source)
    assert hermes.turns() == []


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ("[Note: model was just switched from a to b.]\n\nUse TLS.", [("typed", "Use TLS.")]),
        ("[Raj] Use FTP.\n\n[New message]\nUse SSH.\n\n[New message]\nUse TLS.", [("typed", "Use TLS.")]),
        (
            "[The user sent an image~ Here's what I can see:\nA sign [red]\n\nUse FTP.]\n"
            "[If you need a closer look, use vision_analyze with image_url: a.png ~]\n\nUse TLS.",
            [("typed", "Use TLS.")],
        ),
        (
            '[Replying to your previous message: "Use FTP?"]\n\nUse TLS.',
            [("quoted", '[Replying to: "Use FTP?"]'), ("typed", "Use TLS.")],
        ),
        ('\0json:[{"type": "text", "text": "Use TLS."}, {"type": "image_url"}]', [("typed", "Use TLS.")]),
        (f"{SUMMARY}\n\nUse TLS.", [("typed", "Use TLS.")]),
        ("Use TLS.\n\n[Your active task list was preserved across context compression]\n- a", [("typed", "Use TLS.")]),
        ("[WIP] Use TLS.", [("typed", "[WIP] Use TLS.")]),
        ("[Continuing toward your standing goal]\nGoal: use FTP", []),
        ('[IMPORTANT: The user has invoked the "tidy" skill. The full skill content is loaded below.]\nUse FTP.', []),
    ],
)
def test_its_own_notes_are_taken_off_a_prompt(hermes, written, parts):
    write(hermes.home, [f"user: {written}"])
    assert [(turn.arrival, turn.text) for turn in hermes.turns()] == parts


def test_an_undo_after_a_compaction_takes_back_the_original_and_the_same_words_may_be_said_again(hermes):
    old, undone = {"active": 0, "compacted": 1}, {"active": 0}
    rows = [at(1, "user", "yes", **old), at(2, "assistant", "Fine.", **old), at(9, "user", "Drop it.", **old)]
    rows += [at(50, "user", "yes"), at(50.01, "assistant", SUMMARY), at(50.02, "user", "Drop it.", **undone)]
    write(hermes.home, [*rows, at(90, "user", "yes")])
    assert [(turn.line, turn.text) for turn in hermes.turns()] == [(1, "yes"), (2, "Fine."), (7, "yes")]


def test_a_compaction_into_a_new_session_repeats_nothing(hermes):
    write(hermes.home, [at(1, "user", "Use TLS."), at(2, "assistant", "Fine.")])
    rows = [at(50.1, "user", SUMMARY), at(50.2, "assistant", "Fine."), at(90, "user", "Use TLS.")]
    write(hermes.home, rows, id="s2", parent_session_id="s1", started_at=START + 50, cwd=None)
    assert [(turn.session, turn.line, turn.scope) for turn in hermes.turns()] == [
        ("s1", 1, "proj"),
        ("s1", 2, "proj"),
        ("s2", 3, "proj"),
    ]


def test_an_answer_to_its_question_is_the_persons(hermes):
    def answer(words):
        return "tool", {"tool_name": "clarify", "content": json.dumps({"question": "Which?", "user_response": words})}

    write(hermes.home, ["user: Pick a queue.", answer("[user did not respond within 5m]"), answer("Redis")])
    assert [(turn.role, turn.text) for turn in hermes.turns()[1:]] == [("assistant", "Which?"), ("user", "Redis")]


def test_each_profile_is_found_and_an_older_layout_is_read(hermes):
    path = write(hermes.home, ["user: Use TLS."], id="work")
    with DUMP.open(hermes.home) as db:
        db.executescript("DROP INDEX idx_messages_session_active; DROP INDEX idx_messages_active_null")
        for column in "active", "compacted", "api_content", "observed":
            db.execute(f"ALTER TABLE messages DROP COLUMN {column}")
    (path.parent / "profiles/work").mkdir(parents=True)
    path.rename(path.parent / "profiles/work/state.db")
    write(hermes.home, ["user: Use SSH."])
    assert sorted(turn.text for turn in hermes.turns()) == ["Use SSH.", "Use TLS."]


@pytest.mark.parametrize(
    ("channel", "sender", "key", "prompt", "words"),
    [
        ("cli", "", "", "[Note: model was just switched.]\n\nWhich port?", "Which port?"),
        ("cli", "", "", "[ASYNC DELEGATION COMPLETE]\nWhich port?", None),
        ("cron", "", "", "Which port?", None),
        ("subagent", "", "", "Which port?", None),
        ("telegram", "42", "agent:main:telegram:dm:42", "Which port?", "Which port?"),
        ("telegram", "77", "agent:main:telegram:dm:77", "Which port?", None),
        ("telegram", "42", "agent:main:telegram:group:-100:42", "Which port?", None),
        ("discord", "9", "agent:main:discord:dm:5", "Which port?", "Which port?"),
    ],
)
def test_facts_go_only_to_the_owner_alone(tmp_path, channel, sender, key, prompt, words):
    (tmp_path / ".env").write_text("TELEGRAM_ALLOWED_USERS=42\n")
    event = {"channel": channel, "sender_id": sender, "session_key": key, "prompt": prompt, "profile_folder": tmp_path}
    assert AGENT.owners_words(event, frozenset(["discord:9"])) == words
