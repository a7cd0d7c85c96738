import json

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.setup.editing import FileEditor, drop_member, put_member

VALUES = st.recursive(
    st.none() | st.integers() | st.text('"\\/*{}[],: \né'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a"{,'), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.text('a"{,'), VALUES), VALUES, st.sampled_from([None, 1, "\t"]))
def test_drop_undoes_put(document, value, indent):
    text = json.dumps(document, indent=indent)
    added = put_member(text, ["ours"], value)
    assert json.loads(added) == document | {"ours": value}
    assert drop_member(added, ["ours"]) == text


@pytest.mark.parametrize(
    "text",
    [
        "{a: 1, // about a\n ours: 2}",
        "{ours: {x: '}'}, /* , */ a: 1,}",
        "{ // the top\n 'ours': 2, a: 1}",
        '{a: 1 /* one */, "ours": [2], // last\n}',
    ],
)
def test_comments_stay_wherever_the_member_has_moved(text):
    rest = drop_member(text, ["ours"])
    assert json5.loads(rest) == {"a": 1}
    assert (rest.count("//"), rest.count("/*")) == (text.count("//"), text.count("/*"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_keeps_its_encoding_and_its_mark(tmp_path, encoding, mark):
    path, editor = tmp_path / "AGENTS.md", FileEditor()
    path.write_bytes(f"{mark}Café\r\n".encode(encoding))
    editor.write(path, editor.read(path) + "ours")
    assert path.read_bytes() == f"{mark}Café\r\nours".encode(encoding)
