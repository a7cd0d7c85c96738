import pytest
import yaml  # what Hermes reads its settings with

from extractor.setup.editing import FileEditor, LeftAlone
from extractor.setup.yaml_file import YamlFile

SERVER = {"command": "/opt/my tools/é: #1", "args": ["mcp", "yes"]}
FILES = [
    "",
    "# Only a comment\n",
    "model: a  # mine\n\n# The end\n",
    "model: a",
    "---\nmodel:\n    name: 'a'\n    on: yes\nlist:\n- 1\n-   two: null\n",
    "prompt: |\n  One\n  # Two\n\n",
    "servers:\n    # First\n    other:\n        args:\n        - a  # why\n\n# Next\nmodel: a\n",
    "servers:\n  other:\n    env:\nmodel: a\n",
    "servers: {}\n",
    "servers: {other: {command: a}}  # inline\n",
    "servers:\n  other: {command: a}",
    "{model: a}\n",
    "base: &base {a: 1}\nservers:\n  other: *base\nmodel: a\n",
    "servers:\n  other: {command: 😀}\n",
]


def edit(path, editor, change, *arguments):
    file = YamlFile(path, editor)
    getattr(file, change)(*arguments)
    file.save()
    return yaml.safe_load(path.read_bytes()) if path.exists() else None


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize("text", FILES)
def test_a_member_goes_in_and_out_and_every_other_byte_stays(tmp_path, text, saved):
    path, editor, before = tmp_path / "config.yaml", FileEditor(), yaml.safe_load(text) or {}
    path.write_bytes(saved(text).encode())
    for server in {"command": "old"}, SERVER:
        servers = before.get("servers", {}) | {"ours": server}
        assert edit(path, editor, "put", ["servers", "ours"], server) == before | {"servers": servers}
    edit(path, editor, "drop", ["servers", "ours"])
    assert path.read_bytes() == saved(text).encode()


@pytest.mark.parametrize("items", [" []", " [a]", "\n  - a", "\n    - a  # mine"])
def test_an_item_goes_in_and_out(tmp_path, items):
    path, editor, text = tmp_path / "config.yaml", FileEditor(), f"plugins:\n  enabled:{items}\nmodel: a\n"
    path.write_text(text)
    before = yaml.safe_load(text)["plugins"]["enabled"]
    keys = ["plugins", "enabled", len(before)]
    assert edit(path, editor, "put", keys, "ours")["plugins"]["enabled"] == [*before, "ours"]
    edit(path, editor, "drop", keys)
    assert path.read_text() == text


@pytest.mark.parametrize("nothing", ["", " null", " ~  # none yet"])
def test_a_key_with_no_value_takes_members(tmp_path, nothing):
    path = tmp_path / "config.yaml"
    path.write_text(f"servers:{nothing}\nmodel: a\n")
    assert edit(path, FileEditor(), "put", ["servers", "ours"], SERVER) == {"servers": {"ours": SERVER}, "model": "a"}


def test_it_comes_out_of_a_file_that_the_agent_has_rewritten_and_the_user_has_added_to(tmp_path):
    path, editor = tmp_path / "config.yaml", FileEditor()
    settings = edit(path, editor, "put", ["servers", "ours"], SERVER)
    path.write_text(yaml.safe_dump(settings) + "# Mine\nmodel: a\n")
    edit(path, editor, "drop", ["servers", "ours"])
    assert path.read_text() == "# Mine\nmodel: a\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("key: secret\n\tmodel: a\n", "not valid YAML.*line 2"),
        ("a: 1\n---\nb: 2\n", "not valid YAML"),
        ("key: secret\nkey: secret\n", "not valid YAML"),
        ("servers:\r  a: 1\rb: 2\r", "CR alone"),
        ("- a\n", "its top level"),
        ("servers: [a]\n", "`servers` is not of the kind"),
        ("all: &all\n  a: 1\nservers: *all\n", "anchor"),
        ("all: &all\n  servers: {a: 1}\n<<: *all\n", "anchor"),
    ],
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(tmp_path, text, cause):
    path = tmp_path / "config.yaml"
    path.write_text(text)
    with pytest.raises(LeftAlone, match=cause) as raised:
        edit(path, FileEditor(), "put", ["servers", "ours"], SERVER)
    assert "secret" not in str(raised.value)
    assert path.read_bytes() == text.encode()
