"""mem0, LangExtract and this tool, side by side.

make bench [LOCOMO=FILE]
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.peers import table
from benchmarks.peers.conversation import Conversation, locomo, shipped
from benchmarks.peers.processes import BenchmarkError, without_network
from benchmarks.peers.tools import PEERS_PYTHON, Extractor, LangExtract, Mem0, Tool, all_at_once, by_day, by_session
from extractor.core import model_files
from extractor.core.errors import DownloadError
from extractor.memory import embeddings
from extractor.propose.packing import CHUNK_CHARS
from extractor.verify import entailment

SCRIPTED_JUDGE = Extractor()
DEFAULTS: dict[str, Tool] = {
    "extractor": SCRIPTED_JUDGE,
    "extractor, local judge": Extractor(judge="local"),
    "mem0": Mem0(),
    "LangExtract": LangExtract(),
    "LangExtract, aligned only": LangExtract(keep="aligned"),
}
COST_VARIATIONS: dict[str, Tool] = {
    "mem0, a day at a time": Mem0(by_day),
    "mem0, everything as one input (OpenAI's embedder would refuse one over 8,192 tokens)": Mem0(all_at_once),
    f"LangExtract with chunks as large as ours, {CHUNK_CHARS:,} characters": LangExtract(by_session, CHUNK_CHARS),
    "The same, a day at a time": LangExtract(by_day, CHUNK_CHARS),
    "The same, everything as one input": LangExtract(all_at_once, CHUNK_CHARS),
}
FILTER_VARIATIONS: dict[str, Tool] = {
    "LangExtract, exact matches only": LangExtract(keep="exact"),
    "The same, if the model quotes a real sentence for what it invents": LangExtract(keep="exact", misquotes=False),
}
CAVEAT = "The model is scripted: these figures show what each tool's code enforces, not how well it extracts."


def compare(conversation: Conversation) -> None:
    costs = partial(table.cost_cells, conversation=conversation)
    inventions = partial(table.invention_cells, conversation=conversation)
    sizes = f"{len(conversation.sessions)} sessions on {len(conversation.days)} days"
    print(f"{conversation.name}: {sizes}, {conversation.characters:,} characters.")
    print(f"Peers: {_peer_versions()}.\n{CAVEAT}\n", flush=True)
    columns = {}
    for name, tool in DEFAULTS.items():
        print(f"Measuring {name}", file=sys.stderr)
        columns[name] = table.start_up_cells(tool) | costs(tool)
        if tool != SCRIPTED_JUDGE:  # a script's verdicts say nothing of what a model would stop
            columns[name] |= inventions(tool)
    print(table.render(columns), flush=True)
    _print_variations("Run in other ways", COST_VARIATIONS, costs)
    _print_variations("With a stricter filter", FILTER_VARIATIONS, lambda tool: costs(tool) | inventions(tool))


def _print_variations(title: str, tools: dict[str, Tool], measure: Callable[[Tool], table.Column]) -> None:
    legend = "\n".join(f"{number}. {name}" for number, name in enumerate(tools, 1))
    columns = {str(number): measure(tool) for number, tool in enumerate(tools.values(), 1)}
    print(f"\n{title}:\n\n{legend}\n\n{table.render(columns)}", flush=True)


def _peer_versions() -> str:
    pins = Path(__file__).with_name("requirements.lock").read_text()
    return ", ".join(re.findall(r"(?m)^(?:mem0ai|langextract)==\S+", pins))


def _fetch_small_models() -> None:
    """Now, while there is a network. Without them our figures would not be those of the default settings."""
    model_files.fetch(embeddings.REPO, embeddings.FILES, size="90 MB")
    entailment.load()


def _isolate() -> None:
    """Start again in a network namespace, if the system allows one."""
    if command := without_network([*sys.orig_argv, "--isolated"]):
        os.execvp(command[0], command)
    print("This system allows no network namespace. The tools still get only a loopback address.", file=sys.stderr)


def _read(path: Path | None) -> Conversation:
    try:
        return locomo(path) if path else shipped()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BenchmarkError(f"{path} cannot be read as one LoCoMo conversation: {error!r}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="one LoCoMo conversation (default: our own set)")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not PEERS_PYTHON.exists():
        sys.exit("The peers are not installed. `make bench` installs them.")
    try:
        conversation = _read(arguments.locomo)
        if not arguments.isolated:
            _fetch_small_models()
            _isolate()
        compare(conversation)
    except (BenchmarkError, DownloadError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
