"""What the embedded model does in a dream: `python benchmarks/dream_embedded.py [dream] [pairs] [skipped]`.

dream: a real dream over the evaluation set's true facts, and another two weeks on, with its repeats typed in by hand.
pairs: its one question, on the held-out labelled pairs.
skipped: the two steps that it is spared, asked as a hosted model would be, on a few facts at a time.
"""

import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from extractor import api
from extractor.core import database, runs
from extractor.core.workspace import Workspace
from extractor.dream import material, pairs, prune, synthesize
from extractor.dream.asking import Asker
from extractor.dream.job import run_dream
from extractor.dream.night import Night
from extractor.dream.plan import NREM, Plan
from extractor.dream.report import Report
from extractor.dream.signals import read_signals
from extractor.llm.ask import Client
from extractor.llm.choice import choose_model
from extractor.llm.embedded.backend import EmbeddedBackend
from extractor.llm.protocol import RequestFailed
from extractor.memory import store
from extractor.memory.memory import Memory
from extractor.reports.evaluation import labelled

PAIRS_OF_EACH_RELATION = 20
FACTS_AT_A_TIME = 5
TRIES = 3
LATER = 14  # days
SET = labelled.load()
LAST_DAY = SET.sessions[-1].day


def load_true_facts(folder: Path) -> Workspace:
    (folder / "sessions").mkdir()
    for session in SET.sessions:
        turns = {
            turn.line: {"role": turn.role, "content": turn.text, "timestamp": turn.at.isoformat()}
            for turn in session.turns
        }
        lines = (json.dumps(turns[line]) if line in turns else "" for line in range(1, len(session.messages) + 1))
        (folder / "sessions" / f"{session.id}.jsonl").write_text("\n".join(lines) + "\n")
    (folder / "extractor.toml").write_text('sessions = ["sessions"]\nmodel = "local"\n')
    facts = [fact.to_raw() for fact in SET.facts]
    report = api.extract(since=SET.sessions[0].day, until=LAST_DAY, workspace=folder, facts=facts)
    print(f"{len(facts)} true facts: {len(report.facts)} written, {report.repeats} repeats")
    return Workspace.open(folder)


def one_dream(workspace: Workspace) -> None:
    show(run_dream(workspace, Plan(as_of=LAST_DAY + timedelta(days=1))))
    with workspace.learned.open("a", encoding="utf-8") as file:
        file.writelines(f"[{each.subject}] [{each.predicate}] [{each.object}]\n" for each in SET.facts if each.repeats)
    for days in range(2, LATER):
        run_dream(workspace, Plan(force=True, no_model=True, as_of=LAST_DAY + timedelta(days=days)))
    show(run_dream(workspace, Plan(force=True, as_of=LAST_DAY + timedelta(days=LATER))))


def show(report: Report) -> None:
    print(report.render(), *report.errors, f"{report.answers_used} questions", sep="\n")
    for operation in report.operations:
        print(operation.kind, *(f"\n  - {fact.statement}" for fact in operation.facts))


def labelled_pairs(workspace: Workspace) -> None:
    relations = defaultdict(list)
    for line in (labelled.SETS / "pairs.jsonl").read_text(encoding="utf-8").splitlines():
        if (pair := json.loads(line))["part"] == "held-out":
            relations[pair["relation"]].append([" ".join(pair[side]["fact"][:3]) for side in ("old", "new")])
    with closing(EmbeddedBackend("local")) as backend:
        for relation, found in relations.items():
            spread = found[:: len(found) // PAIRS_OF_EACH_RELATION][:PAIRS_OF_EACH_RELATION]
            answers = [json.loads(backend.send(pairs.question(*pair)).text) for pair in spread]
            merged = sum(shares["same"] >= max(pairs.SURE_OF_SAME, *shares.values()) for shares in answers)
            first_choices = dict(Counter(max(shares, key=shares.get) for shares in answers))
            print(f"{relation}: {merged} of {len(spread)} taken as the same; first choices {first_choices}")


def skipped_steps(workspace: Workspace) -> None:
    today = LAST_DAY + timedelta(days=120)
    with closing(database.connect(workspace)) as db:
        run, signals = runs.start(db, "dream"), read_signals(db, workspace.settings.timezone, today)
        report = Report(workspace.private, mode=NREM)
        night = Night(
            run, Plan(), workspace, db, Memory(workspace, db), today, time.monotonic() + 3600, signals, report
        )
        facts = store.facts(db)
        with Client(workspace, choose_model(workspace, db), run) as client:
            asker = Asker(night, client)
            for seed in facts[:: len(facts) // TRIES][:TRIES]:
                near = material.pick(night, [seed], [seed.statement])[:FACTS_AT_A_TIME]
                print("Shown:", *(fact.statement for fact in near), sep="\n  ")
                answer = synthesize.ask(night, asker, near)
                print("Patterns:", " ".join(answer.text.split()), flush=True)
                try:
                    synthesize.apply(night, asker, answer)
                except RequestFailed as error:
                    print(error)
            lasting = [fact for fact in facts if fact.kind in ("decision", "correction")][:FACTS_AT_A_TIME]
            print("Lasting:", *(f"{fact.id} {fact.statement}" for fact in lasting), sep="\n  ")
            print("Verdicts:", " ".join(prune.ask(night, asker, [(fact, "STALE") for fact in lasting]).text.split()))
    print(*report.operations, *report.dropped, sep="\n")


if __name__ == "__main__":
    parts = {"dream": one_dream, "pairs": labelled_pairs, "skipped": skipped_steps}
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load_true_facts(Path(scratch))
        for name in sys.argv[1:] or parts:
            wall, cpu = time.perf_counter(), time.process_time()
            parts[name](loaded)
            print(
                f"{name}: {time.perf_counter() - wall:.0f} s wall, {time.process_time() - cpu:.0f} s CPU\n", flush=True
            )
