#!/usr/bin/env bash
# The Whisper model, fetched as the product does it, so that no test spends its time on the download.
set -euo pipefail
source "$(dirname "$0")/../setup.sh"

XDG_CACHE_HOME=$ROOT/.cache/models "$VENV/bin/python" -c '
from embody_mqtt.engines.stt.whisper import DEFAULT_MODEL
from embody_mqtt.engines.stt.whisper_models import model_folder

model_folder(DEFAULT_MODEL)'
