#!/usr/bin/env bash
# ESPHome, in an environment of its own: it needs a newer Python than we do, and an older paho.
set -euo pipefail
source "$(dirname "$0")/../setup.sh"
ESPHOME=$ROOT/.cache/esphome

install_esphome() {
    say "installing ESPHome into $ESPHOME"
    uv venv --clear --python "$(newer_python)" "$ESPHOME"
    uv pip install --python "$ESPHOME" esphome==2026.10.0
}
once "$ESPHOME/installed" "$0" -- install_esphome
