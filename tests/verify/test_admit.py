"""Reconciling, on a real store and a real learned.md."""

from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import count, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.core import runs
from extractor.core.records import Candidate, Citation, Evidence, Fact, Verified
from extractor.memory import review, store
from extractor.memory.memory import Memory
from extractor.verify import admit
from extractor.verify.reconcile import judge
from extractor.verify.reconcile.account import Account
from extractor.verify.reconcile.contrast import Contrast, Verdict
from extractor.verify.reconcile.repeats import repeats
from extractor.verify.reconcile.replacements import replaces

_sessions = count(1)


def said(when, triple, words=None, *, role="user", scope="main", waits=None, confidence=0.95, dated=None, **fields):
    """The fact "subject | predicate | object", from its own session at `when`: "04-14" or "04-14T15"."""
    at = datetime.fromisoformat(f"2026-{when}{':00' if 'T' in when else 'T09:00'}Z")
    session = f"s{next(_sessions)}"
    day = date.fromisoformat(dated) if dated else at.date()
    candidate = Candidate(*triple.split(" | "), day, confidence, Citation(session, ((1, 1),)), **fields)
    evidence = Evidence(f"{session}/1", f"{session}:1", role, at, words or triple.replace(" | ", " "))
    return Verified(candidate, (evidence,), scope, at.date(), waits)


def reworded(verified, triple):
    subject, predicate, object_ = triple.split(" | ")
    return replace(
        verified, candidate=replace(verified.candidate, subject=subject, predicate=predicate, object=object_)
    )


class Desk:
    def __init__(self, workspace, db):
        self.workspace, self.db, self.memory = workspace, db, Memory(workspace, db)

    def learn(self, *verified):
        with self.memory.change(runs.start(self.db, "extract")) as editor:
            return admit.admit(editor, verified, self.workspace.settings)

    def learn_each(self, *verified):
        return [self.learn(each) for each in verified][-1]

    def approve(self, fact):
        settings = self.workspace.settings
        review.approve(self.memory, [fact.id], lambda editor, approved: admit.reconcile(editor, approved, settings))

    def edit(self, old, new):
        self.workspace.learned.write_text(self.workspace.learned.read_text().replace(old, new))

    @property
    def current(self):
        return sorted(fact.statement for fact in store.facts(self.db))

    @property
    def lines(self):
        """Each fact's line, as its triple and the day of its mark."""
        lines = [line for line in self.workspace.learned.read_text().splitlines() if line.startswith("[")]
        return [(line.split(" | ")[0], line.partition("superseded: ")[2][:10]) for line in lines]

    def evidence(self, fact):
        return len(store.evidence(self.db, fact.id))


@pytest.fixture
def desk(workspace, db):
    return Desk(workspace, db)


def port(when, number, words=None, **options):
    return said(when, f"staging API | listens on | port {number}", words, **options)


@pytest.mark.parametrize("order", [1, -1])
def test_a_new_value_marks_the_old_line_in_either_order(desk, order):
    desk.learn_each(*[port("04-14", 8080), port("04-16", 8443)][::order])

    assert desk.lines == [
        ("[staging API] [listens on] [port 8080]", "2026-04-16"),
        ("[staging API] [listens on] [port 8443]", ""),
    ]


def test_one_batch_is_taken_in_the_order_in_which_it_was_said(desk):
    admitted = desk.learn(port("04-14T15", 8443), port("04-14T10", 8080))

    assert [(fact.object, fact.status) for fact in admitted.written] == [
        ("port 8080", "superseded"),
        ("port 8443", "active"),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_only_the_named_successor_is_current(desk, order):
    facts = [
        said("05-10", "CI | runs on | Jenkins"),
        said("06-10", "team | replaced Jenkins with | Buildkite", "we replaced Jenkins with Buildkite"),
    ]
    desk.learn_each(*facts[::order])

    assert desk.current == ["team replaced Jenkins with Buildkite"]


@pytest.mark.parametrize("read_on", ["03-03", "12-01"])
def test_a_march_migration_cannot_supersede_a_fact_from_june(desk, read_on):
    desk.learn(said("06-01", "billing | uses | CockroachDB"))
    admitted = desk.learn(said(read_on, "billing | migrated to | PostgreSQL", "We migrated.", dated="2026-03-02"))

    assert admitted.superseded == []
    assert "billing uses CockroachDB" in desk.current


def test_an_older_value_told_later_is_born_superseded(desk):
    desk.learn_each(port("06-01", 8443), port("12-01", 8080, dated="2026-03-02"))

    assert desk.current == ["staging API listens on port 8443"]


def test_a_planned_date_does_not_make_a_fact_later(desk):
    desk.learn(said("04-14", "launch | is scheduled for | 2026-05-20", dated="2026-05-20"))
    desk.learn(said("04-16", "launch | was moved to | 2026-05-05", dated="2026-05-05"))

    assert desk.current == ["launch was moved to 2026-05-05"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(
    "triples",
    [
        ["API | listens on | port 80", "API | listens on | port 81", "API | listens on | port 80"],
        ["site | uses | Netlify", "site | switched from Netlify to | Vercel", "site | uses | Netlify"],
        ["proxy | has | gzip enabled", "proxy | has | gzip disabled", "proxy | has | gzip enabled"],
    ],
)
def test_a_then_b_then_a_again_ends_with_a_in_any_order(desk, triples, order):
    desk.learn_each(*(said(f"04-1{index}", triples[index]) for index in order))

    assert desk.current == [triples[0].replace(" | ", " ")]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_latest_of_three_values_is_current_in_any_order(desk, order):
    desk.learn_each(*(port(f"04-1{index}", 8080 + index) for index in order))

    assert desk.current == ["staging API listens on port 8082"]
    assert len(desk.lines) == 3


def test_a_backfilled_repeat_of_a_marked_line_does_not_revive_it(desk):
    admitted = desk.learn_each(port("04-10", 8080), port("04-16", 8443), port("04-12", 8080))

    assert (admitted.repeats, admitted.written) == (1, [])
    assert desk.current == ["staging API listens on port 8443"]


@pytest.mark.parametrize("predicate", ["listened on", "was listening on", "previously listened on"])
def test_speaking_of_the_past_does_not_bring_it_back(desk, predicate):
    desk.learn_each(port("04-10", 8080), port("04-16", 8443), said("04-20", f"staging API | {predicate} | port 8080"))

    assert "staging API listens on port 8443" in desk.current


def test_a_paraphrase_adds_evidence_and_no_line(desk):
    [fact] = desk.learn(said("04-14", "webhook timeout | is set to | 300s")).written
    before = desk.workspace.learned.read_bytes()

    admitted = desk.learn(said("04-20", "webhooks | time out after | 5 minutes"))

    assert (admitted.repeats, admitted.written, desk.evidence(fact)) == (1, [], 2)
    assert desk.workspace.learned.read_bytes() == before


def test_saying_next_year_again_is_a_repeat_and_no_new_value(desk):
    desk.learn(said("04-14", "office move | happens | next year"))

    again = desk.learn(said("04-20", "the office move | is set for | next year"))

    assert (again.repeats, again.superseded, desk.current) == (1, [], ["office move happens next year"])


def test_a_copy_confirms_nothing(desk):
    original = port("04-14", 8080)
    [fact] = desk.learn(original).written
    desk.learn(port("04-16", 8443))
    fork = replace(original.candidate, source=Citation("fork", ((1, 1),)))

    admitted = desk.learn(replace(original, candidate=fork, evidence=(replace(original.evidence[0], source="fork:1"),)))

    assert (admitted.written, desk.evidence(fact)) == ([], 1)
    assert desk.current == ["staging API listens on port 8443"]


def test_two_projects_do_not_supersede_or_repeat_each_other(desk):
    [theirs] = desk.learn(said("04-14", "API | uses | Postgres", scope="acme/api")).written
    desk.learn(
        said("04-15", "API | uses | SQLite", "It uses SQLite instead now", scope="hobby/api", replaces=theirs.id)
    )
    desk.learn(said("04-16", "API | uses | Postgres", scope="acme/web", repeats=theirs.id))

    assert desk.current == ["API uses Postgres", "API uses Postgres", "API uses SQLite"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Xavier | works at | Norco", "Xavier | runs | Norco's wiki", None),
        ("staging API | listens on | port 8080", "production API | listens on | port 443", None),
        ("API | listens on | port 8080", "staging API | listens on | port 9090", None),
        ("proxy | listens on | port 80", "proxy | listens on | port 443", "let the proxy also listen on 443"),
        ("API | uses | Postgres", "API | uses | Redis", "the API uses Redis now"),
        ("importer | supports | CSV", "importer | supports | Parquet", "it now supports Parquet"),
        ("gateway | calls | auth service", "auth service | calls | gateway", None),
        ("backups | keep | 14 daily and 8 weekly copies", "archives | keep | 8 daily and 14 weekly copies", None),
        ("team | evaluated | Kafka", "team | uses | Kafka", None),
        ("error rate | is | 2%", "error limit | is | 5%", None),
        ("Ada | knows | C", "Ada | knows | C++", None),
        ("测试数据库 | 端口 | 5433", "生产数据库 | 端口 | 5432", None),
    ],
)
def test_look_alikes_both_stay_whatever_a_model_calls_them(desk, old, new, words):
    [known] = desk.learn(said("04-14", old)).written
    desk.learn(said("04-16", new, words, replaces=known.id, repeats=known.id))

    assert len(desk.current) == 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("login loop | was fixed by | clearing cookies", "login loop | is | still broken", None),
        ("drops | were fixed by | a heartbeat", "drops | are | not fixed", None),
        ("user | drinks | coffee every morning", "user | stopped drinking | coffee", None),
        ("sync | is | broken", "sync | was fixed by | a retry", None),
        ("team | uses | Trello for planning", "team | no longer uses | Trello", None),
        ("beta flag | is | off", "beta flag | is | on", None),
        ("shop | uses | Twirl", "shop | uses | Hatchway", "Use Hatchway instead of Twirl"),
        ("user | prefers | tabs", "user | prefers | spaces", None),
        ("Ines | is the owner of | billing", "billing | is owned by | Kwame", "Kwame took it over from Ines"),
        ("API | listens on | port 80", "API | listens on | port 81 as of 2026-04-16", None),
        ("订单服务 | 端口 | 7001", "订单服务 | 端口改为 | 7010", None),
    ],
)
def test_retractions_and_replacements_leave_only_the_later_fact(desk, old, new, words):
    desk.learn_each(said("04-14", old), said("04-16", new, words))

    assert desk.current == [new.replace(" | ", " ")]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("API | is deployed to | staging", "API | is deployed to | production", None),
        ("team | uses | Slack", "team | uses | Notion", "we now use Notion"),
        ("Mel | values | family time and feels it is great", "Mel | went | camping", "Not a great trip"),
    ],
)
def test_things_that_can_be_true_at_once_both_stay(desk, old, new, words):
    desk.learn_each(said("04-14", old), said("04-16", new, words))

    assert len(desk.current) == 2


def test_a_hint_settles_what_the_words_leave_open(desk):
    [old] = desk.learn(said("04-14", "shop | uses | Twirl")).written
    desk.learn(said("04-15", "shop | uses | Hatchway", replaces=old.id))
    desk.learn_each(said("04-14", "blog | uses | Twirl"), said("04-15", "blog | uses | Hatchway"))

    assert desk.current == ["blog uses Hatchway", "blog uses Twirl", "shop uses Hatchway"]


def test_a_change_that_could_mean_several_facts_marks_none(desk):
    desk.learn_each(said("04-14", "shop | uses | Twirl"), said("04-14T10", "shop | uses | Hatchway"))
    desk.learn(said("04-16", "shop | switched to | Quillon"))

    assert len(desk.current) == 3


def test_two_values_said_in_one_breath_both_stay(desk):
    both = port("04-14", 80, "the staging API listens on 80 and 443")
    desk.learn(both, reworded(both, "staging API | listens on | port 443"))

    assert len(desk.current) == 2


def test_from_and_to_order_two_values_said_in_one_breath(desk):
    both = port("04-14", 443, "move the staging API from 80 to 443")
    desk.learn(both, reworded(both, "staging API | listens on | port 80"))

    assert desk.current == ["staging API listens on port 443"]


def test_similarity_alone_folds_nothing(desk, monkeypatch):
    monkeypatch.setattr(judge, "_similarity", lambda *facts: 1.0)
    desk.learn(said("04-14", "data team | meets on | Mondays"), said("04-14", "cache | is | encrypted"))
    admitted = desk.learn(
        said("04-16", "design team | meets on | Mondays"), said("04-16", "cache | is not | encrypted")
    )

    assert (admitted.repeats, len(admitted.written)) == (0, 2)


@pytest.mark.parametrize("order", [1, -1])
def test_a_guess_does_not_override_the_users_word(desk, order):
    desk.learn_each(*[port("04-14", 8080), port("04-16", 9090, role="assistant", confidence=0.6)][::order])

    assert "staging API listens on port 8080" in desk.current


def test_a_later_diagnosis_replaces_a_guessed_one(desk):
    desk.learn(said("04-14", "crash | is caused by | a race", role="assistant", confidence=0.6))
    desk.learn(said("04-15", "crash | is caused by | a corrupt cache"))

    assert desk.current == ["crash is caused by a corrupt cache"]


def test_a_waiting_fact_changes_nothing_until_it_is_approved(desk):
    [known] = desk.learn(port("04-14", 8080)).written
    desk.learn(port("04-15", 8080, role="guest", waits="a guest said it"))
    [waiting] = desk.learn(port("04-16", 9090, role="guest", waits="a guest said it", confidence=0.6)).waiting
    assert (desk.current, desk.evidence(known)) == (["staging API listens on port 8080"], 1)

    desk.approve(waiting)

    assert desk.current == ["staging API listens on port 9090"]


def test_approving_what_was_learned_meanwhile_writes_no_second_line(desk):
    [waiting] = desk.learn(port("04-14", 9090, role="guest", waits="a guest said it")).waiting
    [known] = desk.learn(port("04-15", 9090, role="assistant", confidence=0.8)).written

    desk.approve(waiting)

    assert (desk.lines, desk.evidence(known)) == ([("[staging API] [listens on] [port 9090]", "")], 2)


def test_a_waiting_fact_that_the_owner_states_is_promoted_in_the_owners_words(desk):
    desk.learn(port("04-13", 8080))
    [waiting] = desk.learn(port("04-14", 9090, role="guest", waits="a guest said it")).waiting

    [promoted] = desk.learn(said("04-15", "staging API port | is | 9090")).written

    assert (promoted.id, desk.current, review.pending(desk.db)) == (waiting.id, ["staging API port is 9090"], [])


def test_a_repeat_of_the_users_own_line_adds_no_line(desk):
    desk.workspace.learned.parent.mkdir()
    desk.workspace.learned.write_text("## Learned — 2026-04-01\n- staging API is on port 8080 | confidence: 1\n")
    before = desk.workspace.learned.read_bytes()

    assert desk.learn(port("04-14", 8080)).repeats == 1
    assert desk.workspace.learned.read_bytes() == before


def test_a_line_that_the_user_corrected_does_not_return_in_other_words(desk):
    original = port("04-14", 8080)
    desk.learn(original)
    desk.edit("port 8080", "port 8081")

    assert desk.learn(reworded(original, "staging API port | is | 8080")).blocked == 1
    assert desk.current == ["staging API listens on port 8081"]


def test_a_line_that_the_user_deleted_returns_only_with_new_evidence(desk):
    original = port("04-14", 8080)
    desk.learn_each(original, *(said("04-14", f"{name} | is hosted in | Oslo") for name in ("wiki", "shop", "blog")))
    desk.edit(next(line for line in desk.workspace.learned.read_text().splitlines(True) if "8080" in line), "")

    assert desk.learn(reworded(original, "staging API port | is | 8080")).blocked == 1
    assert len(desk.learn(port("04-20", 8080)).written) == 1


def test_a_later_end_date_replaces_the_earlier(desk):
    desk.learn(said("04-14", "user | is on | leave", until=date(2026, 4, 20)))
    desk.learn(said("04-18", "user | is on | leave", until=date(2026, 4, 27)))

    assert [fact.until for fact in store.facts(desk.db)] == [date(2026, 4, 27)]


def test_the_old_value_is_found_when_each_of_its_words_is_common(desk):
    desk.learn(port("04-01", 8080))
    with desk.memory.change("filler") as editor:
        for number in range(330):
            triple = ["staging bucket", "listens on", "port x"] if number % 2 else ["mail API", "is", "on"]
            fact = replace(store.facts(desk.db)[0], id=f"f{number}", subject=triple[0], predicate=triple[1])
            editor.insert(replace(fact, object=f"{triple[2]} x{number}"))

    assert [fact.object for fact in desk.learn(port("04-16", 8443)).superseded] == ["port 8080"]


_PIECES = ["from", "to", "not", "replaced", "with", "is the", "8080", "5 min", ",", "(", "数", "Ada", "fixed", "$", ""]
_text = st.one_of(st.text(max_size=20), st.lists(st.sampled_from(_PIECES), max_size=6).map(" ".join))


@given(st.lists(st.tuples(_text, _text, _text), min_size=2, max_size=2))
def test_any_two_triples_can_be_compared_and_none_replaces_itself(triples):
    day = date(2026, 4, 14)
    one, other = (Account(Fact("id", *triple, day, day, 0.9, ""), [], UTC) for triple in triples)

    assert replaces(Contrast.of(one, other), hinted=True) in Verdict
    assert repeats(Contrast.of(one, other), hinted=True, similarity=lambda: 1.0) in (True, False)
    assert replaces(Contrast.of(one, one), hinted=True) == Verdict.NO
