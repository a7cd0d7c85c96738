"""Grounding on LoCoMo's observations, cited rightly and cited to a random other turn.

python -m benchmarks.locomo_grounding FILE_OR_FOLDER [--misses]

LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang (ACL 2024), and is not part of this project. A file
holds one conversation, with `session_N`, `session_N_date_time` and `session_N_observation` at its top level.
"""

import argparse
import datetime as dt
import json
import random
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from extractor.core.records import Rejection, Turn, Verified
from extractor.core.settings import Settings
from extractor.verify.verifier import Verifier

_BEFORE_GROUNDING = ("schema", "confidence", "concrete", "citation", "grounding")
_DRAWS = 3  # wrong citations of each sort for each observation


def read_turns(conversation: dict[str, Any]) -> dict[str, Turn]:
    """By dialogue id. The first speaker is the user, and the second the assistant."""
    turns = {}
    for name in filter(re.compile(r"session_\d+").fullmatch, conversation):
        at = dt.datetime.strptime(f"{conversation[f'{name}_date_time']} +0000", "%I:%M %p on %d %B, %Y %z")
        for line, said in enumerate(conversation[name], 1):
            role: Any = "user" if said["speaker"] == conversation["speaker_a"] else "assistant"
            turns[said["dia_id"]] = Turn(said["dia_id"], name, line, role, said["text"], at, at.date())
    return turns


def read_observations(conversation: dict[str, Any], turns: dict[str, Turn]) -> Iterator[tuple[str, list[Turn]]]:
    for name in filter(re.compile(r"session_\d+_observation").fullmatch, conversation):
        for observations in conversation[name].values():
            for text, evidence in observations:
                if cited := [turns[each] for each in re.findall(r"D\d+:\d+", str(evidence)) if each in turns]:
                    yield text, cited


def as_fact(text: str, cited: list[Turn]) -> dict[str, Any]:
    """An observation is one sentence: its first word stands as the subject, and its second as the predicate."""
    subject, predicate, object_ = text.split(maxsplit=2)
    if subject.lower() in ("the", "a", "an") and " " in object_:
        subject, (predicate, object_) = f"{subject} {predicate}", object_.split(maxsplit=1)
    source = f"{cited[0].session}:{','.join(str(turn.line) for turn in cited)}"
    return {"subject": subject, "predicate": predicate, "object": object_, "confidence": 0.8, "source": source}


def measure(path: Path, *, list_misses: bool) -> None:
    conversation = json.loads(path.read_text(encoding="utf-8"))
    turns = read_turns(conversation)
    verifier, pick = Verifier(turns.values(), Settings(small_models=False)), random.Random(0)
    tallies: dict[str, list[bool]] = {}

    def count(row: str, hit: bool) -> None:
        tallies.setdefault(row, []).append(hit)

    def note_miss(text: str, result: Verified | Rejection) -> None:
        if list_misses:
            print(f"  {text} ({result.reason if isinstance(result, Rejection) else result.candidate.source})")

    for text, cited in read_observations(conversation, turns):
        result = verifier.check(as_fact(text, cited))
        grounded = isinstance(result, Verified) or result.gate not in _BEFORE_GROUNDING
        count("rightly cited, pass grounding", grounded)
        count("rightly cited, pass every gate", isinstance(result, Verified))
        if isinstance(result, Rejection):
            note_miss(text, result)
        others = [turn for turn in turns.values() if turn not in cited]
        near = [turn for turn in others if turn.session == cited[0].session]
        for place, choices in (("the conversation", others), ("the same session", near)):
            for wrong in pick.sample(choices, min(_DRAWS, len(choices))):
                result = verifier.check(as_fact(text, [wrong]))
                written = isinstance(result, Verified)
                mended = isinstance(result, Verified) and any(e.turn_key == cited[0].key for e in result.evidence)
                count(f"cited to another turn of {place}, written", written)
                count(f"cited to another turn of {place}, written and not mended", written and not mended)
                if written and not mended:
                    note_miss(text, result)
    for row, hits in tallies.items():
        print(f"{path.name}: {row}: {sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--misses", action="store_true", help="list them")
    arguments = parser.parse_args()
    wall, cpu = time.perf_counter(), time.process_time()
    for path in sorted(arguments.path.glob("*.json")) if arguments.path.is_dir() else [arguments.path]:
        measure(path, list_misses=arguments.misses)
    print(f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)")


if __name__ == "__main__":
    main()
