"""What code decides alone, and what it notes for the judge."""

from dataclasses import replace
from datetime import date

import pytest

from extractor.core.records import Rejection
from extractor.reports.evaluation.trial import checked
from tests.support.turns import conversation
from tests.verify import written_cases
from tests.verify.support import PORT, PORT_FACT, case_of, fate, judged, raw


def gate(*arguments, **options):
    result = case_of(*arguments, **options)
    return result.gate if isinstance(result, Rejection) else None


@pytest.mark.parametrize(
    ("triple", "extra", "expected"),
    [
        (" | is | it", {"confidence": 0.1}, "schema"),
        (PORT_FACT, {"date": "2026-02-30"}, "schema"),
        (PORT_FACT, {"confidence": 1.5}, "schema"),
        (PORT_FACT, {"confidence": "nan"}, "schema"),
        (PORT_FACT, {"confidence": 0.4}, "confidence"),
        (PORT_FACT, {"source": "nowhere:1"}, "citation"),
        (PORT_FACT, {"source": "s1:90-99"}, "citation"),
        (PORT_FACT, {"source": ["s1:1", "s2:1"]}, "citation"),
        (PORT_FACT, {"quote": "use port 8443 for staging"}, "grounding"),
        (PORT_FACT, {"quote": "set the staging … port to 8443"}, None),
        ("staging API | listens on | port 8080", {}, "grounding"),
        ("staging API | listens on | port 8443 [REDACTED]", {}, "secret"),
    ],
)
def test_the_first_check_that_fails_is_named(triple, extra, expected):
    assert gate(PORT, triple, **extra) == expected


def test_at_most_twelve_turns_may_be_cited():
    assert (gate(PORT * 6, PORT_FACT), gate(PORT * 7, PORT_FACT)) == (None, "citation")


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("300s", "5 minutes", "300 minutes"),
        ("1,9 %", "1.9%", "19%"),
        ("twenty-five", "25", "20"),
        ("2 GiB", "2048 MB", "2 TB"),
        ("20k", "20,000", "2,000"),
        ("15 july", "2026-07-15", "2026-07-16"),
        ("tomorrow", "2026-04-15", "2026-04-16"),
        ("next Friday", "2026-04-17", "2026-04-18"),
        ("2:30 pm", "14:30", "02:30"),
        ("3.10", "3.10", "3.1"),
        ("v2.4.1", "2.4.1", "2.4.2"),
        ("eu-west-1", "eu-west-1", "eu-west-2"),
    ],
)
def test_values_are_compared_by_value_even_with_no_judge(said, right, wrong):
    lines = [f"user: The export cutoff is {said}."]
    assert [fate(judged(lines, f"export cutoff | is | {value}")) for value in (right, wrong)] == [
        "written",
        "grounding",
    ]


@pytest.mark.parametrize(
    ("said", "value", "noted"),
    [
        ("Le copie restano trenta giorni.", "30 giorni", "30"),
        ("The export takes 41.7 s.", "about 42 s", "42 s"),
        ("It writes to Oslo, Riga and Bern, on port 8443.", "3 sites", "3"),
        ("The export is written in Java.", "in JavaScript", "JavaScript"),
    ],
)
def test_what_code_is_unsure_of_is_left_to_the_judge(said, value, noted):
    assert case_of([f"user: {said}"], f"export | is | {value}").candidate.not_found == (noted,)


def test_a_name_may_come_from_elsewhere_in_the_session():
    lines = ["user: Open billing/cron.py.", *PORT, *PORT, "assistant: The job runs hourly."]
    candidate = case_of(lines, "job | runs hourly from | billing/cron.py", "s1:6").candidate
    assert (candidate.not_found, candidate.elsewhere) == ((), ("billing/cron.py",))


def test_hardly_a_true_fact_is_stopped():
    written = written_cases.read("work", "life", "later", "trades", "developers", "teams", "shops", "reworded")
    results = checked([fact for label, fact in written.facts if label in written_cases.KEPT], written.turns)
    assert len(results) > 400
    assert sum(isinstance(each, Rejection) for each in results) <= len(results) // 100


@pytest.mark.parametrize("given_date", [None, "2026-03-02", "2026-03-03", "2026-12-24"])
def test_yesterday_counts_from_the_turns_own_day(given_date):
    lines = ["user: We migrated billing to PostgreSQL yesterday."]
    fact = case_of(lines, "billing | migrated to | PostgreSQL", start="2026-03-03T09:00:00Z", date=given_date).fact
    assert (fact.date, fact.day) == (date(2026, 3, 2), date(2026, 3, 3))


def test_a_date_that_the_turns_do_not_bear_out_becomes_their_day():
    fact = case_of(PORT, PORT_FACT, date="2025-01-01", until="2026-09-01").fact
    assert (fact.date, fact.until) == (date(2026, 4, 14), None)


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("closes tomorrow", "closes tomorrow (2026-04-15)"),
        ("closed yesterday at noon", "closed yesterday (2026-04-13) at noon"),
        ("closes tomorrow, 2026-04-15", "closes tomorrow, 2026-04-15"),
        ("reads tomorrow.csv", "reads tomorrow.csv"),
    ],
)
def test_a_relative_day_is_followed_by_the_date_that_was_meant(said, written):
    assert case_of([f"user: The depot {said}."], f"depot | is one that | {said}").fact.object == written


def test_a_value_just_outside_is_cited_and_one_far_away_is_not():
    lines = ["user: Which port does staging use?", "assistant: It uses 8443.", *["user: Water the ferns."] * 4]
    assert case_of(lines, PORT_FACT, "s1:1").fact.source == "s1:1-2"
    assert case_of(lines, PORT_FACT, "s1:6").candidate.not_found == ("8443", "API")


def test_a_reason_with_a_value_from_nowhere_is_dropped():
    assert case_of(PORT, PORT_FACT, because="port 443 is taken").fact.because is None


def test_repeating_a_recalled_fact_is_an_echo_unless_the_user_states_it():
    recall = ["memory: [staging API] [listens on] [port 8443]", "assistant: The staging API listens on port 8443."]
    assert fate(judged(["user: Where is staging?", *recall], PORT_FACT)) == "echo"
    assert fate(judged([PORT[0], *recall], PORT_FACT)) == "written"


def test_a_rejection_holds_no_secret():
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    assert token not in repr(case_of(["user: The deploy token is [REDACTED]."], f"deploy token | is | {token}"))


def test_invisible_characters_are_taken_out():
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    assert case_of(PORT, f"{PORT_FACT} {hidden}").fact.object == "port 8443"


@pytest.mark.parametrize("value", ["Qz7!wmrK4", "a code <private>on the fridge</private>"])
def test_a_proposer_cannot_put_back_what_was_left_out(value):
    assert case_of(["user: The safe's password is [REDACTED]."], f"safe | opens with | {value}").gate == "secret"


def test_a_fact_belongs_to_the_project_in_which_it_was_said():
    said, later = conversation(*PORT)
    turns = [replace(said, scope="acme/api"), replace(later, scope="acme/web")]

    assert checked([raw(PORT_FACT, "s1:1-2")], turns)[0].fact.scope == "acme/api"


@pytest.mark.parametrize(("remark", "is_refused"), [("Let me look further.", False), ("Step 3 has passed.", True)])
def test_narration_does_not_count_against_a_citations_length(remark, is_refused):
    found = case_of([PORT[0], "tool: ok", *[f"assistant: {remark}"] * 15, PORT[1]], PORT_FACT)
    assert (isinstance(found, Rejection) and found.gate == "citation") is is_refused


def test_an_amount_that_is_off_by_one_is_no_rounding():
    assert case_of(PORT, "staging API | listens on | port 8442").gate == "grounding"
