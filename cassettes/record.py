"""Records the cassettes from llama.cpp's server, which it starts on loopback. See README.md."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import httpx
import xllamacpp

from extractor.llm import gguf_files
from extractor.propose.requests import SCHEMA
from extractor.verify import model_judge

TEST = Path(__file__).parent.parent / "tests" / "llm" / "test_cassettes.py"


def start(model: str, schema: Mapping[str, Any]) -> xllamacpp.Server:
    """It gets the schema as its default, held to one item, since a model this small repeats itself without end."""
    ((key, items),) = schema["properties"].items()
    schema = {**schema, "properties": {key: {**items, "minItems": 1, "maxItems": 1}}}
    params = xllamacpp.CommonParams()
    params.model.path = str(gguf_files.locate(model))
    params.model_alias = {"smollm2"}  # keeps the file's path out of the responses
    params.hostnames, params.n_ctx, params.n_parallel = ["127.0.0.1"], 4096, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.verbosity, params.ui, params.warmup, params.sampling.temp = -1, False, False, 0
    grammar = xllamacpp.json_schema_to_grammar(schema)
    params.sampling.grammar = xllamacpp.CommonGrammar(xllamacpp.common_grammar_type.COMMON_GRAMMAR_TYPE_USER, grammar)
    return xllamacpp.Server(params)


def main() -> int:
    model = sys.argv[1] if len(sys.argv) > 1 else "local"
    proposer, judge = start(model, SCHEMA), start(model, model_judge.SCHEMA)

    class Switch(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            address = (judge if '"verdicts"' in json.dumps(body) else proposer).listening_address + self.path
            body.pop("response_format", None)
            answer = httpx.post(address, json=body, timeout=None, trust_env=False)
            self.send_response(answer.status_code)
            self.send_header("content-type", answer.headers["content-type"])
            self.end_headers()
            self.wfile.write(answer.content)

    with HTTPServer(("127.0.0.1", 0), Switch) as switch:
        threading.Thread(target=switch.serve_forever, daemon=True).start()
        environment = os.environ | {"RECORD_CASSETTES_FROM": f"http://127.0.0.1:{switch.server_port}"}
        return subprocess.run([sys.executable, "-m", "pytest", "-q", TEST], env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
