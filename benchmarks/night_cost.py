"""What whole nights send and cost, by stage: extraction, its judging, and the dream with its judging.

    python -m benchmarks.night_cost TRANSCRIPTS --answers DIR

Plays the nightly job after each day of the transcripts. Extraction and the dream are answered by file, so that their
answers have a real size: each request without an answer is saved as DIR/NAME.request.txt. Have a large model write
DIR/NAME.answer.txt, and run again. The judge is scripted to pass everything, so this measures no quality.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from collections import Counter
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import pytest

from benchmarks.peers.server import prompt_characters
from extractor.budget.prices import SONNET, Usage
from extractor.budget.tokens import billed_tokens
from extractor.collect import clean_text
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, database
from extractor.core.workspace import Workspace
from extractor.jobs.extract import run_extraction
from extractor.jobs.plan import Plan
from extractor.llm.provider import price_of
from tests.support.judge import is_for_the_judge, verdicts
from tests.support.scripted_server import ScriptedServer, Seen

_KNOWN_FACTS = re.compile(r"(?m)^(?:Known facts:|[0-9a-f]{12} (?!\|).*)\n")
_REASON = "the owner states it, and the reply confirms it"  # as long as a large model's
_REFERENCE_DAY = 200_000  # characters


class Relay:
    def __init__(self, folder: Path) -> None:
        self.folder, self.unanswered = folder, 0
        self.answers: dict[str, str] = {}
        self.server = ScriptedServer(self)

    def __call__(self, text: str) -> str:
        judged = is_for_the_judge(text)
        self.answers[text] = (
            json.dumps(verdicts(text, reason=_REASON, same=[], replaces=[])) if judged else self._by_file(text)
        )
        return self.answers[text]

    def _by_file(self, text: str) -> str:
        answer = self._file(text, "answer")
        return answer.read_text(encoding="utf-8") if answer.exists() else "[]"

    def save_if_unanswered(self, seen: Seen) -> None:
        if not is_for_the_judge(seen.text) and not self._file(seen.text, "answer").exists():
            shown = f"{seen.body['system']}\n\n{seen.text}\n\nAnswer in this shape:\n{seen.body['output_config']}"
            self._file(seen.text, "request").write_text(shown, encoding="utf-8")
            self.unanswered += 1

    def _file(self, text: str, kind: str) -> Path:
        """Known facts are left out of the name, so that all days can be answered at once."""
        return self.folder / f"{hashlib.sha256(_KNOWN_FACTS.sub('', text).encode()).hexdigest()[:12]}.{kind}.txt"


def clean_characters(workspace: Workspace) -> dict[date, int]:
    with closing(database.connect_to_blank()) as db:
        transcripts = Transcripts(workspace, db)
        days = transcripts.scan(clock.FIRST_DAY, clock.today(UTC)).days
        return {day: len(clean_text.render(transcripts.day(day))) for day in days}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--answers", type=Path, required=True)
    args = parser.parse_args()
    args.answers.mkdir(parents=True, exist_ok=True)
    relay, sent, calls, micros, facts = Relay(args.answers), Counter[str](), Counter[str](), Counter[str](), 0
    with tempfile.TemporaryDirectory() as home, relay.server as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", home)
        server.point(patch)
        workspace = Workspace.open(Path(home, "workspace"), sessions=[args.transcripts], small_models=False)
        days, price = clean_characters(workspace), price_of(SONNET, workspace.settings)
        for day in clock.days_between(min(days), max(days)):
            patch.setattr(clock, "now", lambda day=day: datetime.combine(day + timedelta(days=1), time(3, 3), UTC))
            server.requests.clear()
            report = run_extraction(workspace, Plan())
            if report.errors:
                sys.exit(report.errors[0])
            facts += len(report.facts)
            stage = "extraction"
            for seen in server.requests:
                relay.save_if_unanswered(seen)
                if seen.text.startswith("Transcript date"):
                    stage = "extraction"
                elif stage != "dream":
                    stage = "judge" if is_for_the_judge(seen.text) else "dream"
                prompt = f"{seen.body['system']}{seen.text}{json.dumps(seen.body['output_config'])}"
                usage = Usage(billed_tokens(SONNET, prompt), billed_tokens(SONNET, relay.answers[seen.text]))
                sent[stage] += prompt_characters(seen)
                calls[stage] += 1
                micros[stage] += price.bill(usage, batch=stage != "dream")
    if relay.unanswered:
        sys.exit(f"{relay.unanswered} requests in {args.answers} are unanswered.")
    characters = sum(days.values())
    print(f"{len(days)} days, {characters:,} characters of clean text, {facts} facts")
    print(f"{'':<12}{'calls':>6}{'prompt ratio':>14}  $ for {_REFERENCE_DAY:,} characters, with batches")
    rows = {stage: (calls[stage], sent[stage], micros[stage]) for stage in calls}
    for stage, (number, size, cost) in (rows | {"all": (calls.total(), sent.total(), micros.total())}).items():
        print(f"{stage:<12}{number:>6}{size / characters:>14.3f}  {cost / 1e6 * _REFERENCE_DAY / characters:.3f}")


if __name__ == "__main__":
    main()
