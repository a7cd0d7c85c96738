"""Facts and runs for the memory's tests."""

from datetime import UTC, date, datetime

from extractor.core import runs
from extractor.core.records import Evidence, Fact
from extractor.memory import store


def day(number):
    return date(2026, 4, number)


def fact(statement, on=14, line=1, **fields):
    """From "subject/predicate/object", said on that day of April 2026, in that line of that day's session."""
    parts = statement.split("/")
    values = {"date": day(on), "confidence": 0.9, "source": f"s{on}:{line}", "scope": "main"} | fields
    return Fact(store.fact_id(values["scope"], *parts, values["source"]), *parts, day=day(on), **values)


def evidence(of):
    return [Evidence(f"turn {of.source}", of.source, "user", datetime(2026, 4, of.day.day, tzinfo=UTC), of.statement)]


def learn(memory, *facts, replacing=None, waits=None):
    """One run that adds the facts, the first in place of `replacing`. Returns the run's id."""
    run = runs.start(memory.db, "extract")
    with memory.change(run) as editor:
        for each in facts:
            editor.add(each, evidence(each), waits=waits)
        if replacing:
            editor.supersede(replacing.id, by=facts[0].id, on=facts[0].day)
    return run


def archive(memory, *facts):
    with memory.change(runs.start(memory.db, "dream")) as editor:
        for each in facts:
            editor.archive(each.id)


def statements(memory, *statuses):
    memory.sync()
    return [each.statement for each in store.facts(memory.db, statuses=statuses or ("active",))]


def save(memory, content):
    path = memory.workspace.learned
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def text(memory):
    return memory.workspace.learned.read_bytes().decode()


def body(memory):
    """The file from its first day's heading on."""
    return "## " + text(memory).partition("## ")[2]


def change_text(memory, old, new):
    assert old in text(memory)
    save(memory, text(memory).replace(old, new))


def delete_lines(memory, *words):
    lines = text(memory).splitlines(keepends=True)
    save(memory, "".join(line for line in lines if not any(word in line for word in words)))
