"""Conversations made of the scraps that the recipe looks for, in any order, and a model that words them anyhow."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.turns import conversation

SCRAPS = [
    *("I suggest", "Shall I", "we moved", "the billing API", "is on", "port 8443", "`redis.conf`", "because", "never"),
    *("yes", "no, make it", "9000", "the second one", "it", "**", "(", ")", ".", "?", ":", "|", "\n- ", "\n```\n"),
    *('"', "数据库", "🙂", "\x00", "x" * 700),
]
texts = st.lists(st.sampled_from(SCRAPS), min_size=1, max_size=12).map(" ".join)
lines = st.lists(st.tuples(st.sampled_from(["user: ", "assistant: "]), texts).map("".join), min_size=1, max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(lines, texts)
def test_every_turn_is_finished_once_and_facts_cite_their_session(propose, model, lines, wording):
    model.notes[""] = wording
    turns = conversation(*lines)
    proposals = propose(turns)
    assert [key for proposed in proposals for key in proposed.covers] == [turn.key for turn in turns]
    assert all(fact["source"].startswith("s1:") for proposed in proposals for fact in proposed.facts)
