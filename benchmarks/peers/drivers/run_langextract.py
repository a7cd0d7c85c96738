"""Runs in the peers' environment: one `lx.extract` for each input, as in LangExtract's README.

LangExtract has no prompt of its own. This one is about as short as a prompt and an example can be, which favours it.
"""

import json
import sys
from pathlib import Path

import langextract as lx

MODEL = "gpt-4o"
PROMPT = "Extract the facts worth remembering, in order of appearance. Quote the exact text, and state each fact."
EXAMPLE = lx.data.ExampleData(
    text="user: Move the backups to Sunday.\nassistant: Done.",
    extractions=[
        lx.data.Extraction("fact", "Move the backups to Sunday.", attributes={"statement": "Backups run on Sunday"})
    ],
)


def main(job_file: Path, kept_file: Path) -> None:
    job, kept = json.loads(job_file.read_text()), []
    for text in job["inputs"]:
        document = lx.extract(text, prompt_description=PROMPT, examples=[EXAMPLE], model_id=MODEL, **job["settings"])
        kept += [
            {
                "statement": each.attributes["statement"],
                "aligned": each.char_interval is not None,
                "exact": each.alignment_status == lx.data.AlignmentStatus.MATCH_EXACT,
            }
            for each in document.extractions
        ]
    kept_file.write_text(json.dumps(kept))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
