"""Repeats and replacements, on a real store and a real learned.md. With no `local_judge`, no model reads meaning."""

from dataclasses import replace
from datetime import date, datetime
from itertools import count, permutations

import pytest

from extractor.core import runs
from extractor.core.records import Candidate, Fact, Hints, Turn
from extractor.core.workspace import Workspace
from extractor.jobs import reviewing
from extractor.memory import review, store
from extractor.memory.memory import Memory
from extractor.reports.evaluation.trial import open_trial
from extractor.verify.judge import Case

_sessions = count(1)


def said(when, triple, words=None, *, role="user", confidence=0.95, dated=None, repeats=None, replaces=None, **fields):
    """The fact "subject | predicate | object", taken as true, from its own session at `when`: "04-14" or "04-14T15"."""
    at = datetime.fromisoformat(f"2026-{when}{':00' if 'T' in when else 'T09:00'}Z")
    session = f"s{next(_sessions)}"
    turn = Turn(f"{session}/1", session, 1, role, words or triple.replace(" | ", " "), at, at.date())
    day = date.fromisoformat(dated) if dated else at.date()
    fact = Fact(store.short_hash(session), *triple.split(" | "), day, at.date(), confidence, f"{session}:1", **fields)
    hints = Hints(*((id,) if id else () for id in (repeats, replaces)))
    return Case(Candidate(fact, (turn.key,), hints=hints), [turn], settled=True)


def reworded(case, triple):
    parts = dict(zip(("subject", "predicate", "object"), triple.split(" | "), strict=True))
    fact = replace(case.fact, id=store.short_hash(case.fact.id, triple), **parts)
    return replace(case, candidate=replace(case.candidate, fact=fact))


class Desk:
    def __init__(self, workspace, db):
        self.workspace, self.db, self.memory = workspace, db, Memory(workspace, db)

    def learn(self, *cases):
        self.memory.sync()
        with (
            open_trial(Workspace.open(self.workspace.root), None) as trial,
            self.memory.change(runs.start(self.db, "extract")) as editor,
        ):
            return trial.learn(editor, cases)

    def learn_each(self, *cases):
        return [self.learn(each) for each in cases][-1]

    def approve(self, id):
        reviewing.approve(self.memory, [id])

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
    desk.learn(port("04-14T15", 8443), port("04-14T10", 8080))

    assert desk.lines == [
        ("[staging API] [listens on] [port 8080]", "2026-04-14"),
        ("[staging API] [listens on] [port 8443]", ""),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_only_the_named_successor_is_current(desk, local_judge, order):
    facts = [
        said("05-10", "CI | runs on | Jenkins"),
        said("06-10", "team | replaced Jenkins with | Buildkite", "we replaced Jenkins with Buildkite"),
    ]
    desk.learn_each(*facts[::order])

    assert desk.current == ["team replaced Jenkins with Buildkite"]


@pytest.mark.parametrize("read_on", ["03-03", "12-01"])
def test_a_march_migration_cannot_supersede_a_fact_from_june(desk, local_judge, read_on):
    desk.learn(said("06-01", "billing | uses | CockroachDB"))
    admitted = desk.learn(said(read_on, "billing | migrated to | PostgreSQL", "We migrated.", dated="2026-03-02"))

    assert admitted.superseded == []
    assert "billing uses CockroachDB" in desk.current


def test_an_older_value_told_later_is_born_superseded(desk):
    desk.learn_each(port("06-01", 8443), port("12-01", 8080, dated="2026-03-02"))

    assert desk.current == ["staging API listens on port 8443"]


def test_a_planned_date_does_not_make_a_fact_later(desk):
    desk.learn(said("04-14", "launch | is on | 2026-05-20", dated="2026-05-20"))
    desk.learn(said("04-16", "launch | is on | 2026-05-05", dated="2026-05-05"))

    assert desk.current == ["launch is on 2026-05-05"]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(
    "triples",
    [
        ["API | listens on | port 80", "API | listens on | port 81", "API | listens on | port 80"],
        ["backup | runs at | 02:00", "backup | runs at | 03:30", "backup | runs at | 02:00"],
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

    assert (len(admitted.folded), admitted.written) == (1, [])
    assert desk.current == ["staging API listens on port 8443"]


def test_a_paraphrase_adds_evidence_and_no_line(desk, local_judge):
    [fact] = desk.learn(said("04-14", "webhook timeout | is set to | 300s")).written
    before = desk.workspace.learned.read_bytes()

    admitted = desk.learn(said("04-20", "webhooks | time out after | 5 minutes"))

    assert (len(admitted.folded), admitted.written, desk.evidence(fact)) == (1, [], 2)
    assert desk.workspace.learned.read_bytes() == before


def test_a_copy_confirms_nothing(desk):
    original = port("04-14", 8080)
    [fact] = desk.learn(original).written
    desk.learn(port("04-16", 8443))
    fork = replace(original.candidate, fact=replace(original.fact, id="fork", source="fork:1"))

    admitted = desk.learn(replace(original, candidate=fork, cited=[replace(original.cited[0], session="fork")]))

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
        ("queue reminder | is sent at | 70%", "queue emergency page | is sent at | 90%", None),
        ("error rate | is | 2%", "error limit | is | 5%", None),
        ("Ada | knows | C", "Ada | knows | C++", None),
        ("测试数据库 | 端口 | 5433", "生产数据库 | 端口 | 5432", None),
    ],
)
def test_look_alikes_both_stay(desk, local_judge, old, new, words):
    desk.learn_each(said("04-14", old), said("04-16", new, words))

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
def test_a_retraction_or_replacement_that_a_model_names_leaves_only_the_later_fact(desk, local_judge, old, new, words):
    [known] = desk.learn(said("04-14", old)).written
    desk.learn(said("04-16", new, words, replaces=known.id))

    assert desk.current == [new.replace(" | ", " ")]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("API | is deployed to | staging", "API | is deployed to | production", None),
        ("team | uses | Slack", "team | uses | Notion", "we now use Notion"),
        ("Mel | values | family time and feels it is great", "Mel | went | camping", "Not a great trip"),
    ],
)
def test_things_that_can_be_true_at_once_both_stay(desk, local_judge, old, new, words):
    desk.learn_each(said("04-14", old), said("04-16", new, words))

    assert len(desk.current) == 2


def test_a_hint_settles_what_the_words_leave_open(desk):
    [old] = desk.learn(said("04-14", "shop | uses | Twirl")).written
    desk.learn(said("04-15", "shop | uses | Hatchway", replaces=old.id))
    desk.learn_each(said("04-14", "blog | uses | Twirl"), said("04-15", "blog | uses | Hatchway"))

    assert desk.current == ["blog uses Hatchway", "blog uses Twirl", "shop uses Hatchway"]


def test_two_values_said_in_one_breath_both_stay(desk):
    both = port("04-14", 80, "the staging API listens on 80 and 443")
    desk.learn(both, reworded(both, "staging API | listens on | port 443"))

    assert len(desk.current) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_guess_does_not_override_the_users_word(desk, order):
    desk.learn_each(*[port("04-14", 8080), port("04-16", 9090, role="assistant", confidence=0.6)][::order])

    assert "staging API listens on port 8080" in desk.current


def test_a_waiting_fact_changes_nothing_until_it_is_approved(desk):
    [known] = desk.learn(port("04-14", 8080)).written
    desk.learn(port("04-15", 8080, role="guest"))
    [waiting] = desk.learn(port("04-16", 9090, role="guest", confidence=0.6)).waiting
    assert (desk.current, desk.evidence(known)) == (["staging API listens on port 8080"], 1)

    desk.approve(waiting.id)

    assert desk.current == ["staging API listens on port 9090"]


def test_approving_what_was_learned_meanwhile_writes_no_second_line(desk):
    [waiting] = desk.learn(port("04-14", 9090, role="guest")).waiting
    [known] = desk.learn(port("04-15", 9090, role="assistant", confidence=0.8)).written

    desk.approve(waiting.id)

    assert (desk.lines, desk.evidence(known)) == ([("[staging API] [listens on] [port 9090]", "")], 2)


def test_a_waiting_fact_that_the_owner_states_is_promoted_in_the_owners_words(desk, local_judge):
    desk.learn(port("04-13", 8080))
    [waiting] = desk.learn(port("04-14", 9090, role="guest")).waiting

    [promoted] = desk.learn(said("04-15", "staging API port | is | 9090")).written

    assert (promoted.id, desk.current, review.pending(desk.db)) == (waiting.id, ["staging API port is 9090"], [])


def test_a_repeat_of_the_users_own_line_adds_no_line(desk, local_judge):
    desk.workspace.learned.parent.mkdir()
    desk.workspace.learned.write_text("## Learned — 2026-04-01\n- staging API is on port 8080 | confidence: 1\n")
    before = desk.workspace.learned.read_bytes()

    assert len(desk.learn(port("04-14", 8080)).folded) == 1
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


@pytest.mark.parametrize("hint", ["repeats", "replaces"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Xavier | works at | Norco", "Xavier | runs | Norco's wiki"),
        ("staging API | listens on | port 8080", "production API | listens on | port 443"),
    ],
)
def test_a_hint_that_a_check_speaks_against_takes_no_line_away(desk, local_judge, hint, old, new):
    [known] = desk.learn(said("04-14", old)).written
    desk.learn(said("04-16", new, **{hint: known.id}))

    assert len(desk.current) == 2


def test_a_fact_is_not_folded_into_its_opposite(desk, local_judge):
    [known] = desk.learn(said("04-14", "deploys | are allowed on | Fridays")).written

    assert desk.learn(said("04-16", "deploys | are not allowed on | Fridays", repeats=known.id)).folded == []


def test_a_fact_whose_values_differ_is_never_folded(desk):
    [known] = desk.learn(said("04-14", "webhook timeout | is set to | 300s")).written

    assert desk.learn(said("04-16", "webhooks | time out after | 8 minutes", repeats=known.id)).folded == []
    assert desk.learn(said("04-17", "webhooks | time out after | 5 minutes", repeats=known.id)).folded != []


def test_two_days_in_the_past_are_two_events(desk):
    desk.learn_each(
        *(said(when, f"checkout | had an outage on | {day} March") for when, day in [("04-01", 2), ("04-09", 19)])
    )

    assert len(desk.current) == 2


def test_a_likely_replacement_waits_for_review_while_both_lines_stay(desk, local_judge):
    desk.learn_each(said("04-14", "user | lives in | Porto"), said("06-14", "user | lives in | Utrecht"))
    [item] = review.pending(desk.db)
    assert len(desk.current) == 2

    desk.approve(item.id)

    assert desk.current == ["user lives in Utrecht"]


def test_the_assistants_own_repeat_confirms_nothing(desk):
    [fact] = desk.learn(port("04-14", 8080)).written

    assert len(desk.learn(port("04-15", 8080, role="assistant")).folded) == desk.evidence(fact) == 1


def test_a_projects_rule_does_not_end_one_for_everywhere(desk):
    [general] = desk.learn(said("04-14", "user | wants | tabs", scope="everywhere")).written
    desk.learn(said("04-16", "user | wants | spaces", scope="acme/api", replaces=general.id))

    assert len(desk.current) == 2


@pytest.mark.parametrize(
    ("old", "new", "folded"),
    [
        ("conf/live.yaml", "conf/test.yaml", False),
        ("3 to 8 replicas", "8 to 3 replicas", False),
        ("MariaDB", "Oracle", False),
        ("Postgres", "PostgreSQL", True),
        ("a 300 s limit", "a 5 min limit", True),
    ],
)
def test_the_same_words_with_another_value_are_no_repeat(desk, old, new, folded):
    [known] = desk.learn(said("04-14", f"shop | uses | {old}")).written

    assert bool(desk.learn(said("04-16", f"shop | uses | {new}", repeats=known.id)).folded) == folded


def as_a_rule(case, triple="shop | indents with | tabs", **hints):
    case = reworded(case, triple)
    return replace(case, candidate=replace(case.candidate, hints=Hints(rule="project", **hints)), settled=False)


def test_a_repeat_from_the_same_turn_makes_a_rule_unless_the_user_took_that_back(desk):
    plain = said("04-14", "shop | indents with | tabs")
    [fact] = desk.learn(plain).written
    desk.learn(as_a_rule(plain))
    assert store.get(desk.db, fact.id).rule

    desk.edit(" | rule: yes", "")
    desk.learn(as_a_rule(plain))
    assert not store.get(desk.db, fact.id).rule and not review.pending(desk.db)


@pytest.mark.parametrize(("scope", "unsure"), [("shop", True), ("everywhere", False)])
def test_a_repeat_that_may_be_a_rule_goes_to_review(desk, scope, unsure):
    [fact] = desk.learn(said("04-14", "shop | indents with | tabs", scope=scope)).written
    again = said("04-16", "shop | indents with | tabs", scope="shop")
    assert desk.learn(as_a_rule(again, repeats=(fact.id,), unsure=unsure)).folded
    assert not store.get(desk.db, fact.id).rule

    [item] = review.pending(desk.db)
    desk.approve(item.id)
    assert "rule: yes" in desk.workspace.learned.read_text()
