#!/usr/bin/env bash
# Real Hermes Agent, in an environment of its own that holds nothing of ours.
set -euo pipefail
source "$(dirname "$0")/../setup.sh"
HERMES=$ROOT/.cache/hermes

install_hermes() {
    say "installing Hermes Agent into $HERMES"
    uv venv --clear --python "$VENV/bin/python" "$HERMES"
    uv pip install --python "$HERMES" --compile-bytecode "hermes-agent[acp]==0.19.0"
}
once "$HERMES/installed" "$0" -- install_hermes
