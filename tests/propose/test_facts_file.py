"""`extract --facts` on files as people and agents save them."""

import json

import pytest

from tests.support.nights import DAY, fact, told

TEXT = json.dumps({"Facts": [fact("café API", "listens on", "port 8443", "s1:2")]}, indent=2, ensure_ascii=False)


@pytest.fixture
def extract(nights):
    nights.talk("s1", told("café API", 8443))

    def run(data):
        (path := nights.root / "día 1.json").write_bytes(data)
        return nights.run("extract", "--date", DAY, "--facts", path)

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_from_windows_reads_the_same(nights, extract, encoding):
    assert extract(f"Here:\n```json\n{TEXT}\n```\n".replace("\n", "\r\n").encode(encoding)).code == 0
    assert "[café API] [listens on] [port 8443]" in nights.learned


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "it is empty"), (TEXT[:-9].encode(), "it is cut off"), (TEXT.encode("latin-1"), "not valid utf-8")],
    ids=["empty", "cut off", "latin-1"],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(nights, extract, data, cause):
    result = extract(data)
    assert (result.code, nights.learned) == (2, "")
    assert "día 1.json" in result.err and cause in result.err
