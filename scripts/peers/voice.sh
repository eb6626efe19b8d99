#!/usr/bin/env bash
# The listening models, so that no test spends its time on a download. Whisper comes as in the product.
set -euo pipefail
source "$(dirname "$0")/../setup.sh"

XDG_CACHE_HOME=$ROOT/.cache/models "$VENV/bin/python" -c '
from embody_mqtt.engines.stt.whisper import DEFAULT_MODEL
from embody_mqtt.engines.stt.whisper_models import model_folder

model_folder(DEFAULT_MODEL)'

# Smart Turn, from its makers' wheel, since a test machine may have no way to its page on the hub.
turn_model=$ROOT/.cache/models/embody/turn/pipecat-ai--smart-turn-v3.onnx
if [[ ! -f $turn_model ]]; then
    mkdir -p "$(dirname "$turn_model")"
    scratch=$(mktemp -d "$ROOT/.cache/turn.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    uv pip install --python "$VENV" --no-deps --target "$scratch" pipecat-ai==1.19.0
    cp "$scratch/pipecat/audio/turn/smart_turn/data/smart-turn-v3.2-cpu.onnx" "$scratch/model"
    mv "$scratch/model" "$turn_model"
fi
