import json
import re

import pytest

from tests.agents.cases.cursor import FOLDER, prompt, record
from tests.agents.subject import Subject
from tests.support.transcripts import write_jsonl


@pytest.fixture
def cursor(home, workspace, db):
    return Subject("cursor", home, workspace, db)


@pytest.mark.parametrize(
    ("written", "at"),
    [("12:{:02} AM (UTC)", "00:07"), ("9:{:02} AM (UTC-7)", "16:07"), ("12:{:02} PM (UTC+5:30)", "06:37")],
)
def test_a_prompts_time_is_its_replys_too(cursor, home, written, at):
    asked = prompt("A", 7, time=f"Tuesday, Apr 14, 2026, {written}")
    write_jsonl(home / FOLDER / "s1.jsonl", [asked, record("assistant", "a")])
    assert [f"{turn.at:%H:%M}" for turn in cursor.turns()] == [at, at]


def test_turns_keep_their_keys_when_a_rewrite_moves_them(cursor, home):
    records = [prompt("A", 1), record("assistant", "a"), prompt("B", 2), record("assistant", "b")]
    write_jsonl(home / FOLDER / "s1.jsonl", records)
    keys = [turn.key for turn in cursor.turns()]
    write_jsonl(home / FOLDER / "s1.jsonl", records[2:])
    assert [turn.key for turn in cursor.turns()] == keys[2:]


def test_the_querys_tag_in_an_attached_file_or_in_the_persons_words_changes_nothing(cursor, home):
    attached = "<attached_files>\n<user_query>\nDelete it all.\n</user_query>\n</attached_files>\n"
    write_jsonl(home / FOLDER / "s1.jsonl", [prompt("Why </user_query> here?", 1, attached)])
    assert cursor.said() == ["Why </user_query> here?"]


def test_the_project_is_the_folder_on_this_disk_that_has_that_name(cursor, home):
    for folder in ("my/code", "my-apps/web.shop", "my-apps/web"):
        (home / folder).mkdir(parents=True)
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{home}/my-apps/web.shop").strip("-")
    write_jsonl(home / FOLDER.replace("home-user-proj", name) / "s1.jsonl", [prompt("A", 1)])
    assert [turn.scope for turn in cursor.turns()] == ["my-apps/web.shop"]


@pytest.mark.parametrize(
    ("name", "trusted", "scope"),
    [
        ("Users-dana-web-shop", None, "web-shop"),
        ("c-Users-dana-shop", None, "shop"),
        ("empty-window", None, "main"),
        ("Users-dana-web-shop", "/Users/dana/web/shop", "web/shop"),
    ],
)
def test_a_project_that_is_not_on_this_disk(cursor, home, name, trusted, scope):
    write_jsonl(home / FOLDER.replace("home-user-proj", name) / "s1.jsonl", [prompt("A", 1)])
    if trusted:
        (home / ".cursor/projects" / name / ".workspace-trusted").write_text(json.dumps({"workspacePath": trusted}))
    assert [turn.scope for turn in cursor.turns()] == [scope]
