"""The names that programs rely on. A name may be added to surface.txt, and never taken out or changed."""

import inspect
import json
from dataclasses import fields
from itertools import groupby
from pathlib import Path

import pytest

import extractor
from extractor.cli import dispatch
from extractor.core.settings import DreamSettings, Settings
from extractor.serve.mcp_server import Tools
from tests.dream.support import day, operation
from tests.release import busy_workspace
from tests.support.nights import fact, told

SNAPSHOT = Path(__file__).with_name("surface.txt")
# Their keys are data, such as the names of gates, or details that the manual does not promise.
_OPEN_OBJECTS = (
    *(".stages_usd", ".freshness", ".skipped", ".confidence_bands", ".rejected_by_gate", ".details"),
    *("eval.gates", "eval.reconcile"),
)


def python_names():
    yield from (("python", name) for name in extractor.__all__)
    yield from _parameters("python extract()", extractor.extract)
    yield from (("python Rejection", each.name) for each in fields(extractor.Rejection))
    yield from (("python Report", name) for name in ("to_json", "render") if hasattr(extractor.Report, name))
    yield from (("python Fact", name) for name in ("to_json", "statement") if hasattr(extractor.Fact, name))
    yield "python UsageError", f"is an {extractor.UsageError.__base__.__name__}"


def _parameters(owner, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        position = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
        yield owner, f"{each.name}{position}{' required' if each.default is each.empty else ''}"


def command_line_names():
    for command in dispatch.COMMANDS:
        for action in dispatch.parser_for(command)._actions:
            for name in action.option_strings or [action.metavar or action.dest]:
                values = action.choices or (["VALUE"] if action.option_strings and action.nargs != 0 else [""])
                yield from ((f"flags {command}", f"{name} {value}".strip()) for value in values)


def setting_names():
    yield from (("settings", each.name) for each in fields(Settings))
    yield from (("settings [dream]", each.name) for each in fields(DreamSettings))


def mcp_names():
    for tool in ("recall", "why", "brief", "remember"):
        yield from _parameters(f"mcp {tool}()", getattr(Tools, tool))


def json_names(value, path):
    if isinstance(value, list):
        for each in value:
            yield from json_names(each, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(_OPEN_OBJECTS):
        for key, inner in value.items():
            yield path, key
            yield from json_names(inner, f"{path}.{key}")


def read_snapshot():
    lines = (line.split(": ") for line in SNAPSHOT.read_text().splitlines())
    return {(owner, name) for owner, names in lines for name in names.split(", ")}


def as_lines(names):
    by_owner = groupby(sorted(names), key=lambda pair: pair[0])
    return "".join(f"{owner}: {', '.join(name for _, name in pairs)}\n" for owner, pairs in by_owner)


@pytest.fixture
def outputs(tmp_path, model, monkeypatch):
    """Each command's JSON, from a workspace in which its lists have something in them."""
    workspace = busy_workspace.make(tmp_path / "workspace", model)
    monkeypatch.setenv("PATH", "")  # `init` looks there for agents and schedulers
    related = [workspace.id("status page"), workspace.id("calendar sync")]
    model.answers["consolidate"] = {"operations": [operation("CROSS_REFERENCE", related)]}
    workspace.talk("last", told("billing API", 7003), day(4))
    offered = [fact("billing API", "listens on", f"port {port}", "last:2") for port in (7003, 7004)]
    (tmp_path / "facts.json").write_text(json.dumps(offered))
    lines = [
        *(["status"], ["budget"], ["export"], ["metrics"], ["brief"], ["doctor"], ["review"], ["completion", "bash"]),
        *(["recall", "staging"], ["why", "mail relay"], ["collect", "--date", day(0)], ["init", "--dry-run"]),
        *(["extract"], ["extract", "--date", day(4), "--facts", tmp_path / "facts.json"], ["undo"]),
        *(["review", "approve", "all"], ["dream", "--force"], ["forget", "mail relay", "--yes"]),
        *(["remember", "The relay is in Oslo"], ["eval", "--gates-only"]),
    ]
    outputs = [(words[0], workspace.json(*words)) for words in lines]
    assert [(command, output["errors"]) for command, output in outputs if output["errors"]] == []
    return outputs


def test_nothing_is_taken_away_and_all_that_is_added_is_listed(outputs):
    found = {*python_names(), *command_line_names(), *setting_names(), *mcp_names()}
    for command, output in (*outputs, *((command, dispatch.json_keys(command)) for command in dispatch.COMMANDS)):
        found.update(json_names(output, f"json {command}"))
    listed = read_snapshot()
    assert not listed - found, f"Programs that were written against a release need these:\n{as_lines(listed - found)}"
    assert not found - listed, f"Add these to {SNAPSHOT.name}:\n{as_lines(found - listed)}"


def test_a_command_has_the_same_keys_when_it_fails(outputs):
    for command, output in outputs:
        assert output.keys() == dispatch.json_keys(command).keys(), command


def test_the_attributes_of_a_report_and_a_fact_match_their_json(tmp_path, model):
    workspace = busy_workspace.make(tmp_path / "workspace", model)
    report = extractor.extract(workspace=workspace.root)
    for record in (report, report.facts[0]):
        assert [key for key in record.to_json() if not hasattr(record, key)] == []
