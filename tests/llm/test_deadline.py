"""A server that keeps sending a byte now and then, and never finishes its answer."""

import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from extractor.llm import failures, pacing
from extractor.llm.failures import CallFailed
from extractor.llm.metering import worst_case
from extractor.llm.protocol import Request, RequestFailed
from extractor.llm.providers import ollama

REQUEST = Request("extract", "State the facts.", "We chose SQLite.", 1000, None)


@pytest.fixture
def trickling(monkeypatch):
    """The settings for a client to such a server."""
    monkeypatch.setattr(failures, "GRACE_SECONDS", 0)
    monkeypatch.setattr(ollama, "_SHOW_SECONDS", 0.3)
    monkeypatch.setitem(pacing.ATTEMPTS, "unknown", 1)
    over = threading.Event()

    class Trickle(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: application/json\r\n\r\n")
            while not over.wait(0.02):
                self.wfile.write(b" ")

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Trickle) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"api_base": f"http://127.0.0.1:{server.server_port}", "timeout_seconds": 0.3}
        over.set()
        server.shutdown()


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "openai/mine", "ollama/llama3"])
def test_the_call_times_out_and_stays_charged(open_client, trickling, ledger, model):
    client = open_client(model, **trickling)
    with pytest.raises(RequestFailed, match="did not answer in time"):
        client.ask(REQUEST)
    assert ledger.spent_by_run("run") == worst_case(client.model, REQUEST)


@pytest.mark.parametrize(
    "step",
    [
        lambda backend: backend.create_batch({"a": REQUEST}),
        lambda backend: backend.batch("msgbatch_1"),
        lambda backend: list(backend.batches_since(datetime.now(UTC))),
        lambda backend: list(backend.batch_results("msgbatch_1")),
    ],
)
def test_so_does_each_step_of_a_batch(open_client, trickling, step):
    with pytest.raises(CallFailed, match="did not answer in time"):
        step(open_client(**trickling).backend())
