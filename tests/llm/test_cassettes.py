"""`extract`, end to end, against HTTP that a real server produced. See cassettes/README.md."""

import json
import os
from pathlib import Path

import pytest
import vcr

from tests.support.cli import run

CASSETTES = Path(__file__).parents[2] / "cassettes"
LIVE_SERVER = os.environ.get("RECORD_CASSETTES_FROM")
RECORDED_ADDRESS = "http://127.0.0.1:8080"
KEY = "sk-cassette-0123456789"
TRANSCRIPT = [
    ("user", "We moved the invoice worker from RabbitMQ to Amazon SQS, because the broker kept running out of disk."),
    ("assistant", "Noted: the invoice worker now uses Amazon SQS."),
]
SETTINGS = """
model = "{model}"
api_base = "{address}"
timeout_seconds = 900
[prices."{model}"]
input = 2
output = 10
"""


def scrub_request(request):
    request.uri = request.uri.replace(LIVE_SERVER or RECORDED_ADDRESS, RECORDED_ADDRESS)
    request.headers = {name: value for name, value in request.headers.items() if name.lower() == "content-type"}
    return request


def recorded_bill(response):
    usage = json.loads(response["body"]["string"])["usage"]
    prompt = sum(usage.get(key, 0) for key in ("prompt_tokens", "input_tokens", "cache_read_input_tokens"))
    return 2 * prompt + 10 * (usage.get("completion_tokens") or usage["output_tokens"])


def extract(workspace, cassette, model, path):
    workspace.root.mkdir(exist_ok=True)
    settings = SETTINGS.format(model=model, address=(LIVE_SERVER or RECORDED_ADDRESS) + path)
    (workspace.root / "extractor.toml").write_text(settings)
    transcript = workspace.root / "7c1e9b02.jsonl"
    records = ({"role": role, "content": text, "timestamp": "2026-04-14T09:00:00Z"} for role, text in TRANSCRIPT)
    transcript.write_text("".join(json.dumps(record) + "\n" for record in records))
    if LIVE_SERVER:
        cassette.unlink(missing_ok=True)
    with vcr.use_cassette(
        cassette,
        record_mode="all" if LIVE_SERVER else "none",
        match_on=["method", "path", "body"],
        before_record_request=scrub_request,
        decode_compressed_response=True,
    ) as tape:
        words = ("--date", "2026-04-14", "--sessions", transcript, "--workspace", workspace.root, "--format", "json")
        return run("extract", *words), tape


@pytest.mark.parametrize(
    ("name", "model", "path"), [("anthropic", "claude-sonnet-5-6", ""), ("litellm", "openai/smollm2", "/v1")]
)
def test_a_real_servers_answer_is_billed_and_judged(workspace, monkeypatch, model_judge, name, model, path):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    cassette = CASSETTES / f"{name}.yaml"

    result, tape = extract(workspace, cassette, model, path)

    assert result.code == 0, f"If the prompt or the request has changed, record again.\n{result.err}"
    assert LIVE_SERVER or tape.all_played
    assert (result.json["judge"], result.json["unjudged_count"]) == (model, 0)
    assert KEY not in cassette.read_text()
    assert len(tape.requests) == 2
    assert "Amazon SQS" in json.dumps([result.json[fate] for fate in ("facts", "waiting", "rejected")])
    assert round(result.json["spent_usd"] * 1_000_000) == sum(map(recorded_bill, tape.responses))
