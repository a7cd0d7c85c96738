#!/bin/sh
# Passes the event $1 on to `extractor hook`, unless `extractor init` has given this agent a hook for it.

has_ours() { # init ends each of its hooks with this comment
    grep -qs '# dreaming-extractor"' "$2" && grep -qs "\"$1\"" "$2"
}

if [ -n "${PLUGIN_ROOT:-}" ]; then # only Codex sets it
    has_ours "$1" "${CODEX_HOME:-$HOME/.codex}/hooks.json" && exit 0
else
    has_ours "$1" "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" && exit 0
    has_ours "$1" "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json" && exit 0
fi

if command -v extractor > /dev/null; then
    export EXTRACTOR_PLUGIN=1 # the folder is a project, and its files choose no workspace
    exec extractor hook
elif [ "$1" = SessionStart ]; then
    echo '{"systemMessage": "Dreaming Extractor is off: `extractor` is not on PATH. Install it, and run `extractor init`."}'
fi
