"""The figures as a Markdown table, with a column for each way of running a tool."""

from collections.abc import Iterator, Mapping

from benchmarks.peers import measuring
from benchmarks.peers.conversation import Conversation
from benchmarks.peers.offers import invented_offers, true_offers
from benchmarks.peers.tools import Tool

Column = dict[str, str]  # cells by the heading of their row


def cost_cells(tool: Tool, conversation: Conversation) -> Column:
    first, second = measuring.run_twice(tool, conversation)
    overhead = first.traffic.prompt_characters / conversation.characters
    return {
        "Chat calls": str(first.traffic.chat_calls),
        "Embedding calls": str(first.traffic.embedding_calls),
        "Prompt characters per transcript character": f"{overhead:.2f}",
        "Rerun: calls of both kinds": str(second.traffic.chat_calls + second.traffic.embedding_calls),
        "Rerun: prompt characters": f"{second.traffic.prompt_characters:,}",
        "Whole run, CPU seconds": f"{first.cpu_seconds:.1f}",
        "Peak memory, MB": f"{first.peak_mb:.0f}",
        f"True facts kept, of {len(true_offers(conversation))}": str(len(first.kept)),
        "True facts whose evidence was never sent": str(first.never_offered),
    }


def invention_cells(tool: Tool, conversation: Conversation) -> Column:
    by_kind = invented_offers(conversation)
    runs = {kind: measuring.run_with_inventions(tool, conversation, offers) for kind, offers in by_kind.items()}
    return {
        f"Invented facts kept, of {sum(map(len, by_kind.values()))}": str(sum(len(run.kept) for run in runs.values())),
        **{f"- {kind}, of {len(offers)}": str(len(runs[kind].kept)) for kind, offers in by_kind.items()},
        "Invented facts whose evidence was never sent": str(sum(run.never_offered for run in runs.values())),
    }


def start_up_cells(tool: Tool) -> Column:
    return {"Start-up, CPU seconds": f"{measuring.start_up_seconds(tool):.1f}"}


def render(columns: Mapping[str, Column]) -> str:
    return "\n".join(_lines(columns))


def _lines(columns: Mapping[str, Column]) -> Iterator[str]:
    headings = max(columns.values(), key=len)
    rows = [
        ["", *columns],
        *([heading, *(cells.get(heading, "not run") for cells in columns.values())] for heading in headings),
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        yield f"| {' | '.join(map(str.ljust, row, widths))} |"
