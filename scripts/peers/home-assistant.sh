#!/usr/bin/env bash
# Real Home Assistant, in an environment of its own. It needs a newer Python than we do.
set -euo pipefail
source "$(dirname "$0")/../setup.sh"
HOME_ASSISTANT=$ROOT/.cache/home-assistant
PINS=$ROOT/scripts/peers/home-assistant.txt

install_home_assistant() {
    say "installing Home Assistant into $HOME_ASSISTANT"
    uv venv --clear --python "$(newer_python)" "$HOME_ASSISTANT"
    uv pip install --python "$HOME_ASSISTANT" --requirements "$PINS"
}
once "$HOME_ASSISTANT/installed" "$0" "$PINS" -- install_home_assistant
