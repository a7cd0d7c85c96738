"""`review` neither shows nor answers what an exclusion withholds."""

import pytest

from extractor.core import runs
from extractor.core.workspace import Workspace
from extractor.memory import proposals, store
from extractor.recall.answers import open_memory


@pytest.fixture
def ids(nights):
    """Each of two projects has a fact, and a proposal under the id of its name. One is then excluded."""
    (nights.root / "memory").mkdir()
    (nights.root / "memory/learned.md").write_text(
        "[palette] [uses] [Cobalt] | scope: glazing\n[oven] [uses] [propane] | scope: firing\n"
    )
    with open_memory(Workspace.open(nights.root)) as memory:
        ids, run = {fact.scope: fact.id for fact in store.facts(memory.db)}, runs.start(memory.db, "dream")
        with memory.change(run):
            for scope, id in ids.items():
                proposals.record(memory.db, run, scope, "ARCHIVE", "unused", {id: {"status": "archived"}})
    with (nights.root / "extractor.toml").open("a") as settings:
        settings.write('\nexclude_projects = ["glazing"]\n')
    return ids


@pytest.mark.parametrize("action", ["approve", "reject", "confirm", "archive"])
def test_an_answer_that_names_it_is_refused(nights, ids, action):
    result = nights.run("review", action, "glazing" if action in ("approve", "reject") else ids["glazing"])
    assert result.code == 2
    assert "Cobalt" not in result.out + result.err
    assert "Cobalt" in nights.learned


@pytest.mark.parametrize("action", ["approve", "reject"])
def test_all_means_all_that_is_listed(nights, ids, action):
    result = nights.run("review", action, "all")
    assert (result.code, "propane" in result.out, "Cobalt" in result.out) == (0, True, False)
    settings = nights.root / "extractor.toml"
    settings.write_text(settings.read_text().replace('["glazing"]', "[]"))
    assert [item["id"] for item in nights.json("review")["pending"]] == ["glazing"]
