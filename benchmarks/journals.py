"""How long scoring takes over many routine scans and a few journals of substance, and again with nothing new.

python -m benchmarks.journals [SCANS]
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import date
from pathlib import Path

from extractor.collect.transcripts import Transcripts
from extractor.core import database
from extractor.core.workspace import Workspace
from tests.support.journals import padded, substance, write_journal
from tests.support.nights import DAY


def main(scans: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root, day = Path(folder), date.fromisoformat(DAY)
        for number in range(scans):
            write_journal(root, f"forge/journal-scan-{number}", {"type": "Action", "summary": padded("No lessons.")})
        for number in range(20):
            write_journal(root, f"mentor/r{number}", substance("api", 8000 + number))
        workspace = Workspace.open(root, sessions=[root / "commons" / "journals"])
        with closing(database.connect(workspace)) as db:
            for label in ("first", "again"):
                wall, cpu = time.perf_counter(), time.process_time()
                transcripts = Transcripts(workspace, db)
                transcripts.scan(day, day)
                spent = f"{time.perf_counter() - wall:.2f} s wall, {time.process_time() - cpu:.2f} s CPU"
                print(f"{label}: {len(transcripts.day(day))} of {scans + 20:,} worth reading; {spent}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
