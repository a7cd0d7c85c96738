"""Runs the MCP server named in its arguments, and withholds an answer once the server has done the work.

PALACE_FAULT is `kill TOOL N` or `hang TOOL N`, for the Nth call of that tool.
"""

import json
import os
import subprocess
import sys

fault, tool, number = os.environ.get("PALACE_FAULT", "none none 0").split()
calls = 0
with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    for line in sys.stdin:
        print(line, end="", file=server.stdin, flush=True)
        if "id" not in json.loads(line):
            continue
        reply = server.stdout.readline()
        calls += f'"mempalace_{tool}"' in line
        if fault == "none" or calls < int(number):
            print(reply, end="", flush=True)
        elif fault == "kill":
            server.kill()
            break
