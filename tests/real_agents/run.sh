#!/bin/sh
# Installs the real agents from npm and PyPI, then runs the loop with an empty environment and no network.
# Usage: tests/real_agents/run.sh [FILE] [PYTEST ARGUMENTS]     AGENTS=DIR reuses the agents that are installed there,
# and PATIENCE is the seconds that any step may take.
set -eu
cd "$(dirname "$0")/../.."
agents=${AGENTS:-$PWD/.test_cache/agents}

install() { # name, package, its program under node_modules
    [ -n "${AGENTS:-}" ] && [ -e "$agents/bin/$1" ] && return
    PATH="$agents/bin:$PATH" npm install --prefix "$agents/$1" --ignore-scripts --no-audit --no-fund --loglevel error "$2"
    ln -sf "$agents/$1/node_modules/$3" "$agents/bin/$1"
}

cpu=$(node -p process.arch)
mkdir -p "$agents/bin"
install node "node-linux-$cpu@24" "node-linux-$cpu/bin/node" # OpenClaw needs a newer one than most systems have
install openclaw openclaw@latest openclaw/openclaw.mjs
install claude @anthropic-ai/claude-code@latest "@anthropic-ai/claude-code-linux-$cpu/claude"
install codex @openai/codex@latest @openai/codex/bin/codex.js
install pi @earendil-works/pi-coding-agent@latest @earendil-works/pi-coding-agent/dist/bundle/cli.js
install gemini @google/gemini-cli@latest @google/gemini-cli/bundle/gemini.js
install qwen @qwen-code/qwen-code@latest @qwen-code/qwen-code/cli-entry.js
install copilot @github/copilot@latest "@github/copilot-linux-$cpu/copilot"
install opencode "opencode-linux-$cpu@latest" "opencode-linux-$cpu/bin/opencode"
install cline "@cline/cli-linux-$cpu@latest" "@cline/cli-linux-$cpu/bin/cline"
install goose "@aaif/goose-binary-linux-$cpu@latest" "@aaif/goose-binary-linux-$cpu/bin/goose"
chmod +x "$agents/bin/opencode" "$agents/bin/cline" "$agents/bin/goose"
if [ -z "${AGENTS:-}" ] || [ ! -e "$agents/bin/hermes" ]; then
    .venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python "$agents/hermes"
    .venv/bin/uv pip install --quiet --upgrade --python "$agents/hermes/bin/python" 'hermes-agent[mcp,messaging]'
    ln -sf "$agents/hermes/bin/hermes" "$agents/bin/hermes"
fi
case ${1:-} in tests/*) ;; *) set -- tests/real_agents/loop.py tests/real_agents/chat_loop.py tests/real_agents/store_loop.py "$@" ;; esac

# The namespace of processes takes with it whatever an agent or a hook leaves running.
exec unshare --map-root-user --net --pid --mount-proc --kill-child \
    sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && env -i "$@"; exit' sh \
    HOME="$agents" AGENTS_BIN="$agents/bin" PATIENCE="${PATIENCE:-400}" .venv/bin/pytest -v -s "$@"
