import json
import os
import pty
import re
import subprocess
import sys

import pytest

from tests.support.nights import DAY, fact, told


@pytest.fixture
def learned(nights, port_model, set_time):
    set_time("2026-04-17T03:03:00Z")
    nights.talk("s1", told("staging API", 8080) + told("billing API", 7000))
    nights.talk("s2", told("staging API", 8443), day="2026-04-16")
    runs = [nights.json("extract", "--date", day) for day in (DAY, "2026-04-16")]
    for path in (nights.root / "sessions").iterdir():
        path.unlink()
    return runs


def test_it_explains_a_fact_after_its_transcript_is_gone(nights, learned):
    first, second = learned
    old, new = first["facts"][0]["id"], second["facts"][0]["id"]
    assert (
        nights.run("why", old[:8]).out
        == f"""\
{old}  staging API listens on port 8080 (2026-04-14, confidence 0.95, superseded 2026-04-16)

s1:2 user, 2026-04-14 09:01 UTC
    The «staging API listens» on «port 8080».

Gates passed: schema, confidence, concrete, citation, grounding, scaffolding, echo, secret
Model: {first["model"]}
Verdict (exact checks): it passed the exact checks (support whole, lasting yes, basis owner, rule no)
Replaced by: {new}  staging API listens on port 8443 (2026-04-16, confidence 0.95)
Surfaced: 0, cited: 0
History:
  2026-04-17 03:03 UTC  add (extract {first["run"]})
  2026-04-17 03:03 UTC  evidence: 1 cited turn (extract {first["run"]})
  2026-04-17 03:03 UTC  supersede: status active → superseded, superseded_on none → 2026-04-16, superseded_by none → \
{new} (extract {second["run"]})
"""
    )


def test_words_pick_the_current_fact(nights, learned):
    answer = nights.json("why", "the staging port")
    assert answer["fact"] == learned[1]["facts"][0]
    assert [(each["source"], each["quote"]) for each in answer["evidence"]] == [
        ("s2:2", "The staging API listens on port 8443.")
    ]
    assert [each["object"] for each in answer["replaced"]] == ["port 8080"]


@pytest.mark.parametrize(
    ("words", "message", "listed"),
    [("API port", "fits more than one fact", 2), ("billing cache", "The nearest are", 1), ("zebra", "No fact has", 0)],
)
def test_words_that_pick_no_single_fact_list_the_candidates(nights, learned, words, message, listed):
    result = nights.run("why", words, "--format", "json")
    assert (result.code, result.json["fact"], result.json["evidence"]) == (2, None, [])
    assert message in result.err
    assert len(re.findall(r"^  [0-9a-f]{12}  ", result.err, re.MULTILINE)) == listed


def test_a_line_of_the_users_claims_no_checks(nights, learn):
    learn("[Ada] [likes] [tea]")
    answer = nights.json("why", "tea")
    assert (answer["evidence"], answer["gates"], answer["model"]) == ([], [], None)
    assert "Gates passed: none: you wrote, edited or took in this line" in nights.run("why", "tea").out


def test_a_host_agents_fact_says_so(nights):
    nights.talk("s1", told("staging API", 8080))
    path = nights.root / "facts.json"
    path.write_text(json.dumps({"facts": [fact("staging API", "listens on", "port 8080", "s1:2")]}))
    nights.run("extract", "--date", DAY, "--facts", path)
    assert nights.json("why", "staging")["model"] == "host-agent"


def test_a_terminal_gets_colour(nights, learned):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "extractor", "why", "billing", "--workspace", nights.root]
    subprocess.run(command, stdout=terminal, env=os.environ | {"NO_COLOR": ""}, check=True)
    assert b"on \x1b[1;4mport 7000\x1b[0m." in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_words_find_only_what_holds_in_the_scope(nights, learn):
    learn("[Ada] [likes] [tea]", "[shop] [runs on] [Rails] | scope: acme/shop")

    assert [nights.run("why", "tea", "--scope", scope).code for scope in ("acme/shop", "all")] == [2, 0]
