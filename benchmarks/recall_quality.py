"""How often recall puts the right fact near the top: python benchmarks/recall_quality.py [LOCOMO_FILE ...]

Each set becomes a learned.md. The bundled labelled set is always measured, with its cited turns and without.
"""

import argparse
import json
import re
import tempfile
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from importlib import resources
from pathlib import Path

from extractor.core import clock
from extractor.core.records import Evidence, Fact
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.markdown import lines
from extractor.memory.memory import Memory
from extractor.memory.selection import ANYWHERE, Selection
from extractor.recall.answers import open_memory
from extractor.recall.relevance import bearing_on
from extractor.recall.search import Search

UNANSWERABLE = 5  # LoCoMo's category of questions that have no answer
# On nothing that either kind of set speaks of.
STRAYS = """
zebra xylophone, asdfgh qwerty, What is the boiling point of mercury?, quantum chromodynamics, volcano eruption,
Who won the battle of Salamis?, medieval siege weapons, lasagne, 47110815, Kubernetes, как приготовить борщ,
明天的天气, Wie hoch ist die Zugspitze?, penguins of Antarctica, How do bees make honey?, xkcdzzz, tectonic plates,
🦄, What is it?, Saturn
"""


@dataclass
class Questions:
    name: str
    top: int
    facts: list[Fact] = field(default_factory=list)
    asked: list[tuple[str, set[str]]] = field(default_factory=list)  # each with the sources that answer it
    stale: set[str] = field(default_factory=set)
    turns: dict[str, list[dict]] = field(default_factory=dict)  # those that each source cites


def locomo(path: Path) -> Questions:
    data, found, turns = json.loads(path.read_text(encoding="utf-8")), Questions(f"LoCoMo {path.stem}", 5), {}
    for key in (key for key in data if key.endswith("_observation")):
        when = data[key.replace("observation", "date_time")].partition(" on ")[2]
        day = datetime.strptime(when, "%d %B, %Y").replace(tzinfo=UTC).date()
        for text, evidence in (pair for pairs in data[key].values() for pair in pairs):
            source = f"locomo:{len(turns) + 1}"
            turns[source] = set(re.findall(r"D\d+:\d+", str(evidence)))
            found.facts.append(Fact("", *text.split(maxsplit=2), day, day, 0.9, source))
    for question in data["qa"]:
        wanted = set(re.findall(r"D\d+:\d+", str(question["evidence"])))
        answers = {source for source, cited in turns.items() if cited & wanted}
        if answers and question["category"] != UNANSWERABLE:
            found.asked.append((question["question"], answers))
    return found


def bundled() -> Questions:
    path = resources.files("extractor.reports.evaluation") / "sets" / "conversations.json"
    data, found = json.loads(path.read_text(encoding="utf-8")), Questions("Bundled set", 3)
    labels = [(label, date.fromisoformat(each["day"])) for each in data["sessions"] for label in each["facts"]]
    replaced_on = {label["supersedes"]: day for label, day in labels if label.get("supersedes")}
    originals = {label["id"]: label.get("repeats") or label["id"] for label, _ in labels}
    for label, day in labels:
        if not label.get("repeats"):
            triple, until = (label[part] for part in ("subject", "predicate", "object")), replaced_on.get(label["id"])
            found.facts.append(Fact("", *triple, day, day, 0.9, label["id"], superseded_on=until))
    found.asked = [(question["q"], {originals[question["answer"]]}) for question in data["questions"]]
    found.stale = set(replaced_on)
    for session in data["sessions"]:
        for label in session["facts"]:
            cited = session["turns"][label["turns"][0] : label["turns"][-1] + 1]
            found.turns[label["id"]] = [turn for turn in cited if turn["role"] != "tool"]
    return found


def add_evidence(memory: Memory, turns: dict[str, list[dict]]) -> None:
    """As an extraction would have left it."""
    with memory.change("benchmark") as editor:
        for fact in store.facts(memory.db):
            cited = enumerate(turns.get(fact.source, []))
            evidence = [Evidence(f"{n:03}", f"s:{n}", turn["role"], clock.now(), turn["text"]) for n, turn in cited]
            editor.add_evidence(fact.id, evidence)


def measure(questions: Questions, *, small_models: bool, as_prompts: bool = False) -> str:
    strays = STRAYS.split(",")
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.open(folder, small_models=small_models)
        workspace.learned.parent.mkdir()
        text = "".join(f"## Learned — {fact.day}\n{lines.render(fact)}\n" for fact in questions.facts)
        workspace.learned.write_text(text, encoding="utf-8")
        with open_memory(workspace) as memory:
            add_evidence(memory, questions.turns)
            search = Search(memory)

            def ask(query: str) -> list[Fact]:
                if as_prompts:
                    return bearing_on(memory.db, query, ANYWHERE, clock.now().date())[: questions.top]
                return search.recall(query, Selection(), questions.top)

            answers = [([fact.source for fact in ask(question)], wanted) for question, wanted in questions.asked]
            noisy = sum(bool(ask(query)) for query in strays)
    way = "as prompts" if as_prompts else "with the model" if small_models else "words alone"
    hits = sum(bool(wanted.intersection(found)) for found, wanted in answers)
    stale = sum(bool(questions.stale.intersection(found)) for found, _ in answers)
    return (
        f"{questions.name:12} {way:15} top {questions.top}: "
        f"{hits}/{len(answers)} = {hits / len(answers):.3f}  stale: {stale}  strays answered: {noisy}/{len(strays)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", nargs="*", type=Path, help="conversations from snap-research/locomo, one a file")
    for each in [*map(locomo, parser.parse_args().locomo), bundled(), replace(bundled(), name="File alone", turns={})]:
        for small_models in (True, False):
            print(measure(each, small_models=small_models))
        print(measure(each, small_models=False, as_prompts=True))
