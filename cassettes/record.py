"""Records the cassettes from llama.cpp's server, which it starts on loopback. See README.md."""

import os
import subprocess
import sys
from pathlib import Path

import xllamacpp

from extractor.llm.embedded import gguf_files
from extractor.propose.requests import SCHEMA
from extractor.verify import model_judge

TEST = Path(__file__).parent.parent / "tests" / "llm" / "test_cassettes.py"


def main() -> int:
    params = xllamacpp.CommonParams()
    params.model.path = str(gguf_files.locate(sys.argv[1] if len(sys.argv) > 1 else "local"))
    params.model_alias = {"smollm2"}  # keeps the file's path out of the responses
    params.hostnames, params.n_ctx, params.n_parallel = ["127.0.0.1"], 4096, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.verbosity, params.ui, params.warmup, params.sampling.temp = -1, False, False, 0
    # This server ignores the schema in an Anthropic request, so it is given both of ours as its default.
    grammar = xllamacpp.json_schema_to_grammar({"anyOf": [SCHEMA, model_judge.SCHEMA]})
    params.sampling.grammar = xllamacpp.CommonGrammar(xllamacpp.common_grammar_type.COMMON_GRAMMAR_TYPE_USER, grammar)
    server = xllamacpp.Server(params)
    environment = os.environ | {"RECORD_CASSETTES_FROM": server.listening_address}
    return subprocess.run([sys.executable, "-m", "pytest", "-q", TEST], env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
