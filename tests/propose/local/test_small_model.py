from pathlib import Path

import pytest

from tests.support.cli import run

SAMPLE = Path(__file__).parents[3] / "examples" / "sessions"


@pytest.mark.models
def test_the_sample_day_goes_through_a_real_model_to_cited_facts(tmp_path, monkeypatch):
    """SmolLM2-135M is too small to be right, so this checks the path and the citations, never the wording."""
    pytest.importorskip("xllamacpp")
    monkeypatch.setenv("EXTRACTOR_THREADS", "1")
    call = ("extract", "--workspace", tmp_path, "--sessions", SAMPLE, "--date", "2026-04-14", "--format", "json")
    first = run(*call, "--model", "local:HuggingFaceTB/SmolLM2-135M-Instruct")
    assert (first.code, first.json["sessions_processed"], first.json["spent_usd"]) == (0, 2, 0)
    assert first.json["facts"]
    learned = (tmp_path / "memory" / "learned.md").read_text(encoding="utf-8")
    for fact in first.json["facts"]:
        assert (SAMPLE / f"{fact['source'].partition(':')[0]}.jsonl").exists()
        assert f"source: [{fact['source']}]" in learned
