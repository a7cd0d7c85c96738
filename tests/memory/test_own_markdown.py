"""The user's own lists, headings and secrets in learned.md."""

import pytest

from extractor.memory import review, store
from extractor.memory.undo import undo
from tests.memory.support import change_text, day, fact, learn, save, statements, text

DAY = "## Learned — 2026-04-14\n"
AVOID = ["Avoid: force pushes", "Avoid: Friday releases"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("- Avoid:\n  - force pushes\n  - Friday releases", AVOID),
        ("* **Avoid**\n\n\t* force pushes\n\n\t* Friday releases", AVOID),
        ("1. Avoid:\n  - force pushes\n  - Friday releases", AVOID),
        ("• Avoid:\n • force pushes\n • Friday releases", AVOID),
        ("Avoid:\n\n1. force pushes\n2. Friday releases", AVOID),
        ("### Avoid\n- force pushes\n- Friday releases", AVOID),
        ("Avoid\n-----\n- force pushes\n- Friday releases", AVOID),
        ("- Ana likes tea\n**Avoid:**\n- force pushes\n- Friday releases", ["Ana likes tea", *AVOID]),
        ("What we agreed\nto avoid:\n- force pushes", ["What we agreed to avoid: force pushes"]),
        ("- Avoid:\n  - in prod:\n    - debug logs\n- Ana likes tea", ["Avoid: in prod: debug logs", "Ana likes tea"]),
        ("- Use pnpm\n  - npm breaks it", ["Use pnpm", "Use pnpm: npm breaks it"]),
        ("- Never:\n  - rebase\n- On forks:\n  - rebase", ["Never: rebase; On forks: rebase"]),
        ("- [ ] migrate\n  - drop the old tables", []),
        ("- Infra:\n  - [api] [uses] [gRPC]", ["api uses gRPC"]),
        ("Some thoughts.\n\n- Ana likes tea", ["Ana likes tea"]),
        ("- Reboot it\n  only at night\n- Ana likes tea", ["Reboot it only at night", "Ana likes tea"]),
        ("- Reboot it\nonly at night\n\n  and warn Ana", ["Reboot it only at night and warn Ana"]),
        ("- Never, on the\n  cluster:\n  - reboot\n    a node", ["Never, on the cluster: reboot a node"]),
        ("- Reboot it\n[api] [uses] [gRPC]\nAna | likes | tea", ["Reboot it", "api uses gRPC", "Ana likes tea"]),
        ("- Reboot it\n  ```\n  - not this\n  ```", ["Reboot it"]),
        ("- List with `ps ax | grep -E 'a\\|b' | head`", ["List with `ps ax | grep -E 'a\\|b' | head`"]),
        ("- Run du -s | sort -n | tail", ["Run du -s | sort -n | tail"]),
        ("- Run make || true | confidence: 0.8", ["Run make || true"]),
        ("- Stages are dev|qa|prod here", ["Stages are dev|qa|prod here"]),
        ("- build | runs | `a | b`", ["build runs `a | b`"]),
        ("- Ana <private>is ill and </private>is away", ["Ana is away"]),
        ("<private>\n\n- Ana is ill\n\n</private>\n- Ana is away", ["Ana is away"]),
        ("- NAS password:\n  - Lw4nnTe9", ["NAS password: [REDACTED]"]),
        ("[NAS] [has the password] [Lw4nnTe9]", ["NAS has the password [REDACTED]"]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_keeps_its_meaning_and_its_bytes(memory, written, expected, newline):
    content = f"{DAY}{written}\n".replace("\n", newline)
    save(memory, content)
    assert statements(memory) == expected
    learn(memory, fact("dns/moved to/Route 53"))
    save(memory, text(memory) + newline)
    assert statements(memory) == [*expected, "dns moved to Route 53"]
    undo(memory)
    assert text(memory) == content + newline


def test_an_item_follows_what_it_stands_under(memory):
    save(memory, f"{DAY}- Avoid | scope: acme/api\n  - force pushes\n")
    memory.sync()
    item = store.facts(memory.db)[1]
    assert (item.statement, item.scope) == ("Avoid: force pushes", "acme/api")
    change_text(memory, "Avoid", "Allow")
    memory.sync()
    assert store.get(memory.db, item.id).statement == "Allow: force pushes"


@pytest.mark.parametrize("indent", ["", "  "])
def test_an_item_that_gains_a_line_is_the_same_fact_and_can_be_marked(memory, indent):
    save(memory, f"{DAY}- Reboot\n")
    memory.sync()
    (before,) = store.facts(memory.db)
    save(memory, f"{DAY}- Reboot\n{indent}the relay only when no release is running\n")
    learn(memory, fact("relay/needs/no reboots", 16), replacing=before)
    save(memory, text(memory) + "\n")
    assert statements(memory, "superseded") == ["Reboot the relay only when no release is running"]


@pytest.mark.parametrize(
    "heading", ["2026-04-14: the outage", "Outage notes (2026-04-14)", "14 April 2026 — outage", "Notes 2026-04-14"]
)
def test_a_days_heading_may_have_a_title(memory, heading):
    save(memory, f"## {heading}\n- Ana likes tea\n### Due: 2026-05-01\n- the audit\n")
    assert statements(memory) == ["Ana likes tea", "Due: 2026-05-01: the audit"]
    assert {each.date for each in store.facts(memory.db)} == {day(14)}


def test_an_unclear_date_with_a_title_is_named(memory, messages):
    save(memory, "## 04/05/2026 - outage\n- Ana likes tea\n")
    memory.sync()
    assert "the date in `## 04/05/2026 - outage` is unclear" in messages.text


@pytest.mark.parametrize("rest", ["the owner", "Ana"])
def test_a_line_that_is_wrapped_only_in_its_reason_is_unchanged(memory, rest):
    learned = fact("café/opens at/9:00", because=f"it was asked for by {rest}")
    learn(memory, learned)
    change_text(memory, f"by {rest}", f"by\n{rest}")
    memory.sync()
    assert (store.facts(memory.db), review.pending(memory.db)) == ([learned], [])


def test_the_users_secret_stays_in_their_file_and_out_of_the_rules(memory):
    save(memory, f"{DAY}- Log in to the NAS with the password Lw4nnTe9 | rule: yes\n")
    memory.sync()
    with memory.change("run") as editor:
        editor.update(store.facts(memory.db)[0].id, until=day(30))
    assert "Lw4nnTe9" in text(memory) and "until: 2026-04-30" in text(memory)
    assert "the password \\[REDACTED\\]" in memory.workspace.instincts.read_text()


def test_the_rules_are_as_private_as_learned_md(memory):
    learn(memory, fact("agent/answers in/Spanish", rule=True))
    memory.workspace.instincts.chmod(0o644)
    memory.workspace.learned.chmod(0o640)
    memory.sync()
    assert memory.workspace.instincts.stat().st_mode & 0o777 == 0o640
