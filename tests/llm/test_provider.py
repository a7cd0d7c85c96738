import json

from extractor.llm import providers
from tests.support.nights import DAY, fact, told

TOY = """
from extractor.budget.prices import Usage
from extractor.llm.protocol import Reply
from extractor.llm.provider import Provider


class Toy(Provider):
    key_variables = ("TOY_API_KEY",)

    def open(self, model, settings):
        return self

    def send(self, request):
        return Reply({answer!r}, "complete", Usage(1000, 100))

    def close(self):
        pass


PROVIDER = Toy("toy")
"""


def test_a_new_provider_is_one_file_and_is_metered(nights, tmp_path, monkeypatch):
    answer = json.dumps({"facts": [fact("wiki", "listens on", "port 7001", "s1:2")]})
    (tmp_path / "toy.py").write_text(TOY.format(answer=answer))
    monkeypatch.setattr(providers, "__path__", [*providers.__path__, str(tmp_path)])
    nights.configure('model = "toy/small"\n[prices."toy/small"]\ninput = 1\noutput = 10')
    nights.talk("s1", told("wiki", 7001))

    assert "TOY_API_KEY is not set" in nights.run("extract", "--date", DAY).err
    monkeypatch.setenv("TOY_API_KEY", "dummy")
    assert nights.run("extract", "--date", DAY, "--format", "json").json["spent_usd"] == 0.002
    assert nights.ports == [7001]
