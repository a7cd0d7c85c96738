"""What the agents themselves wrote."""

from datetime import date

import pytest

RECORDED = date(2026, 12, 25)
OPENING = [
    "We decided to move billing from MySQL to PostgreSQL 16.",
    "Set the staging API port to 8080.",
    "Correction: the staging port is 8443, not 8080.",
]
QUESTION, HELPER, RELEASES = (
    "Which database does billing use?",
    "Have a helper audit the backups.",
    "Releases go out on Thursdays.",
)
GROUP = ["@claw_bot We decided that billing ships on Friday.", "@claw_bot anyone up for lunch?"]
PEOPLE = {
    "openclaw-2026.9.6": [
        *OPENING, "Show the deploy log.", QUESTION, HELPER, RELEASES, f"{QUESTION} I forgot.",
        "Dana reviews all schema changes.", *GROUP,
    ],
    "openclaw-2026.4.14": [*OPENING, QUESTION, HELPER, *GROUP, RELEASES, HELPER],
    "openclaw-2026.4.14-migrated-to-2026.9.6": [*GROUP, RELEASES, HELPER],
    "claude-code-2.1.358": [
        *OPENING, QUESTION, HELPER, f"Thanks. {RELEASES}", "Show the deploy log.",
        "We decided to keep Redis for the job queue.",
    ],
    "codex-0.177.3": [*OPENING, QUESTION, HELPER, RELEASES, "In this fork: releases go out on Fridays."],
    "pi-0.73.1": [*OPENING, QUESTION, RELEASES],
}  # fmt: skip


@pytest.mark.parametrize("sample", PEOPLE)
def test_a_sample_gives_the_persons_words_once_and_no_scaffolding(collector, sample):
    collector.add_sample(sample)
    before = sorted(collector.folder.rglob("*"))
    turns = collector.turns(RECORDED)
    assert [turn.text for turn in turns if turn.role != "assistant"] == PEOPLE[sample]
    replies = " ".join(turn.text for turn in turns if turn.role == "assistant")
    for scaffolding in ("NO_REPLY", "HEARTBEAT", "Disk usage", "Audit result", "I should write", "Billing moves to"):
        assert scaffolding not in replies
    assert (collector.scan.warnings, collector.scan.errors) == ([], [])
    assert sorted(collector.folder.rglob("*")) == before


def test_both_stores_side_by_side_give_each_turn_once(collector):
    collector.add_sample("openclaw-2026.4.14")
    before = collector.turns(RECORDED)
    collector.add_sample("openclaw-2026.4.14-migrated-to-2026.9.6")
    assert collector.turns(RECORDED) == before
    for name in ("4cbc52b0", "37c2bd03"):
        next(collector.folder.rglob(f"{name}*.jsonl")).unlink()
    assert collector.turns(RECORDED) == before


def test_the_owner_in_a_group_comes_from_openclaws_settings_or_ours(collector):
    collector.add_sample("openclaw-2026.4.14")

    def roles(**settings):
        return [turn.role for turn in collector.turns(RECORDED, **settings) if turn.text in GROUP]

    assert roles() == ["guest", "guest"]
    assert roles(owners=["1001"]) == ["guest", "user"]
    (collector.folder / ".openclaw/openclaw.json").write_text("{commands: {ownerAllowFrom: ['telegram:2002']}}")
    assert roles() == ["user", "guest"]


@pytest.mark.parametrize(
    ("sample", "recalls"),
    [
        ("openclaw-2026.9.6", {29: 1, 51: 3}),
        ("openclaw-2026.4.14", {23: 3}),
        ("claude-code-2.1.358", {74: 1}),
        ("codex-0.177.3", {54: 1}),
        ("pi-0.73.1", {15: 1}),
    ],
)
def test_each_recall_is_one_plain_excerpt_on_the_next_reply(collector, sample, recalls):
    collector.add_sample(sample)
    turns = collector.turns(RECORDED)
    found = {turn.line: texts for turn in turns if (texts := [e.text for e in turn.excerpts if e.kind == "memory"])}
    assert {line: len(texts) for line, texts in found.items()} == recalls
    for text in (text for texts in found.values() for text in texts):
        assert (
            text.count("- billing service | uses database | PostgreSQL 16 (source: 0b9f3c1e:4-5) <!-- id:f1 -->\n") == 1
        )
    [written] = next(turn for turn in turns if turn.text.startswith("staging.yaml")).excerpts
    assert (written.kind, "staging.yaml" in written.text, "port: 8080" in written.text) == ("tool", True, True)
