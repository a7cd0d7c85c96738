from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extractor.core.records import Fact
from extractor.memory import word_index
from extractor.memory.editor import Editor

DAY = date(2026, 4, 14)


@pytest.fixture
def add(db):
    def add(subject, predicate="is", object="known", **fields):
        return Editor(db, "run").insert(
            Fact(f"{subject}{fields}", subject, predicate, object, DAY, DAY, 0.9, "", **fields)
        )

    return add


def subjects(db, text, scopes=("main",), limit=5):
    return [fact.subject for fact in word_index.nearest(db, text, scopes, limit)]


def test_rare_words_outrank_common_ones(db, add):
    for number in range(20):
        add(f"server{number}", "listens on", "a port")
    add("Jellyfin", "transcodes", "films")

    assert subjects(db, "which port does the transcoding use?", limit=2) == ["Jellyfin", "server19"]


@pytest.mark.parametrize(
    ("subject", "query"),
    [
        ("生产数据库使用PostgreSQL", "数据"),
        ("生产数据库使用PostgreSQL", "postgresql"),
        ("バックアップは毎日", "毎日のバックアップ"),
        ("데이터베이스는", "데이터베이스"),
        ("ฐานข้อมูลหลัก", "ข้อมูล"),
        ("मुख्य सर्वर", "सर्वर"),
        ("Главный Сервер", "сервер"),
        ("café in Zürich", "ZURICH"),
        ("default_pool_size", "pool size"),
        ("api.example.com", '"example.com" NOT (x* OR -y):'),
    ],
)
def test_any_script_and_any_punctuation(db, add, subject, query):
    add(subject)
    add("据说 something else")

    assert subjects(db, query) == [subject]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(), st.text())
def test_no_text_is_a_syntax_error(db, text, scope):
    assert word_index.nearest(db, text, [scope], 5) == word_index.holding_all(db, text, [scope], 5) == []


def test_only_current_facts_of_the_given_scopes(db, add):
    add("acme backup", scope="acme/api")
    add("hobby backup", scope="hobby/api")
    add("old backup", scope="acme/api", status="superseded")

    assert subjects(db, "backup", ["acme/api", "main"]) == ["acme backup"]
    assert subjects(db, "acme api 0", ["hobby/api"]) == []


def test_the_index_follows_an_edit(db, add):
    Editor(db, "run").update(add("Jenkins").id, subject="Buildkite", because="flakiness")

    assert [subjects(db, word) for word in ("Jenkins", "Buildkite", "flakiness")] == [[], ["Buildkite"], ["Buildkite"]]


def test_purging_leaves_no_trace_of_a_deleted_fact(db, add):
    def traces():
        return sum(b"quarrywood" in bytes(block) for (block,) in db.execute("SELECT block FROM fact_words_data"))

    add("quarrywood")
    add("backup")
    db.execute("DELETE FROM facts WHERE subject = 'quarrywood'")
    assert traces()

    word_index.purge(db)

    assert (traces(), subjects(db, "quarrywood backup")) == (0, ["backup"])


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("サーバー", "札幌"),
        ("ﾊﾞｰ", "札幌"),
        ("GCP", "月末"),
        ("請求", "月末"),
        ("𩸽", "𩸽"),
        ("猫", "猫"),
        ("창고", "창고"),
    ],
)
def test_part_of_an_east_asian_fact_finds_it_in_either_width(nights, query, found):
    facts = ["ﾃｽﾄｻｰﾊﾞｰは札幌にある", "ＧＣＰの請求は月末", "好物は𠮷𩸽だ", "邻居的猫叫团子", "자료는 대전창고에 있다"]
    (nights.root / "memory").mkdir()
    text = "\n- ".join(["## Learned — 2026-04-14", *facts])
    (nights.root / "memory/learned.md").write_text(text, encoding="utf-8")
    (fact,) = nights.json("recall", query)["facts"]
    assert found in fact["subject"]
