"""Other programs' settings, and hook events, with slips in them."""

import io
import json
from types import SimpleNamespace

import json5
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extractor.setup.additions import Hooks, JsonServer
from extractor.setup.editing import FileEditor, LeftAlone, drop_member, put_member
from tests.support.slips import with_slips

MANY = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
SLIPS = [*"{}[],:\"'\\/* \n\r\u2028\ufeff\u00a0", "", "//", "/**/", "// a\n", "null", "\\u006d", "1e3"]
OPENCLAW = """// mine
{gateway: {mode: 'local'}, /* a } */ "mcp": {servers: {docs: {args: ["a,b", 1,]}, // theirs
}}, last: null,}"""
CLAUDE = '{"hooks": {"Stop": [{"hooks": [{"command": "beep"}]}, {}], "PreCompact": []}, "a": [1]}'


def installed_then_removed(addition, text, parse):
    """The file's value before, with the addition, and after. None if it was left alone."""
    addition.path.write_bytes(text.encode())
    editor = FileEditor()
    try:
        addition.install(editor)
    except LeftAlone:
        assert addition.path.read_bytes() == text.encode()
        return None
    during = parse(editor.read(addition.path))
    addition.remove(editor)
    return parse(text.removeprefix("\ufeff")), during, parse(editor.read(addition.path))


def without_nulls(value):
    """A null where we need a container counts as missing."""
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return value


@MANY
@given(with_slips(OPENCLAW, SLIPS))
def test_a_server_comes_and_goes_in_any_json5(tmp_path, text):
    addition = JsonServer("", "", str(tmp_path / "a.json"), ["run"], ["mcp", "servers"], json5=True)
    if values := installed_then_removed(addition, text, json5.loads):
        before, during, after = values
        assert during["mcp"]["servers"]["dreaming-extractor"] == {"command": "run", "args": []}
        assert without_nulls(after) == without_nulls(before)


@MANY
@given(with_slips(CLAUDE, SLIPS))
def test_hooks_come_and_go_in_any_json(tmp_path, text):
    if values := installed_then_removed(Hooks("", "", str(tmp_path / "a.json"), ["run"]), text, json.loads):
        before, during, after = values
        assert during["hooks"]["Stop"][-1]["hooks"][0]["command"].startswith("run ")
        assert without_nulls(after) == without_nulls(before)


@pytest.mark.parametrize("text", ['{"m\\u0063p": {}}', "{\ufeffmcp: {}}", """{mcp: {}, "mcp'": 0}"""])
def test_a_key_is_known_however_it_is_written(text):
    assert json5.loads(put_member(text, ["mcp", "ours"], 1))["mcp"] == {"ours": 1}


def test_a_large_file_is_edited_in_one_pass():
    text = json.dumps({"history": [{"said": '\\"/*' * 10}] * 30_000, "long": "\\" * 1_000_000})
    assert drop_member(put_member(text, ["ours"], 1), ["ours"]) == text


@MANY
@given(
    st.sampled_from(["SessionStart", "Stop", "PreCompact"]).flatmap(
        lambda name: with_slips(
            json.dumps({"hook_event_name": name, "cwd": "/srv/shop", "transcript_path": "/a.jsonl"}),
            [*SLIPS, "\\u0000", "\\ud800", "x" * 5000, "[" * 5000],
        )
    )
)
def test_no_event_fails_a_turn_or_shows_the_inside_of_an_error(nights, monkeypatch, text):
    monkeypatch.setattr(
        "extractor.serve.hooks.subprocess", SimpleNamespace(DEVNULL=None, Popen=lambda *args, **options: None)
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = nights.run("hook")
    assert result.code == 0
    assert not result.out or result.out.endswith(
        "\n# Memory\nNo facts yet: no extraction has run.\n</dreaming-memory>\n"
    )
    assert result.err == "" or "Standard input must hold a JSON object" in result.err
