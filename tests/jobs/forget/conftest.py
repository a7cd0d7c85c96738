import json

import pytest

from tests.support.nights import DAY, fact, told

ADDRESS = "41 Quillfeather Lane"
SAID = [f"user: My sister Dana lives at {ADDRESS}.", "assistant: I will remember Quillfeather."]


class House:
    """A workspace in which an address can be learned, and a search of every byte that we keep."""

    def __init__(self, nights):
        self.nights, self.root = nights, nights.root
        self.address = fact("Dana", "lives at", ADDRESS, "s1:2")
        self.wiki = fact("wiki", "listens on", "port 7001", "s1:4")
        nights.talk("s1", SAID + told("wiki", 7001))

    def give(self, *facts, day=DAY, words=()):
        path = self.root.parent / "facts.json"
        path.write_text(json.dumps({"facts": facts}))
        assert self.nights.run("collect", "--date", day, *words).code == 0
        return self.nights.json("extract", "--date", day, "--facts", path, *words)

    def learn(self):
        """Returns the address's id."""
        return self.give(self.address, self.wiki)["facts"][0]["id"]

    def forget(self, *words):
        result = self.nights.run("forget", *words, "--yes", "--format", "json")
        assert result.code == 0, result.err
        return result.json

    def holding(self, word="uillfeath"):
        """Part of a word, so that the index's stemmed and prefix-compressed form is found too."""
        ours = (path for path in self.root.rglob("*") if path.is_file() and "sessions" not in path.parts)
        return sorted(str(path.relative_to(self.root)) for path in ours if word.encode() in path.read_bytes().lower())

    @property
    def facts(self):
        return {fact["subject"]: fact for fact in self.nights.json("export")["facts"]}


@pytest.fixture
def house(nights):
    return House(nights)
