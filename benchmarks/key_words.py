"""Key words heard in longer requests, beside stock Whisper base.

    python -m benchmarks.key_words FOLDER

FOLDER holds the clips, and key-words.json, which lists the key phrases of each clip by its file's name.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from faster_whisper import WhisperModel

from benchmarks.measure import Scorecard
from benchmarks.words import missed_words, words
from embody_mqtt.audio.samples import Samples
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.stt.audio_file import read_audio
from embody_mqtt.engines.stt.whisper import DEFAULT_MODEL
from embody_mqtt.engines.stt.whisper_models import model_folder

SIDES = ("ours", "stock")
TUNING, HELD_OUT = "the even clips, used for tuning", "the odd clips, held out"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    labels = json.loads((folder / "key-words.json").read_text())
    ours = open_recogniser(Config.model_validate({"stt": {"threads": 1}}))
    ours.load()
    model = WhisperModel(str(model_folder(DEFAULT_MODEL)), "cpu", compute_type="int8", cpu_threads=1)

    def stock(samples: Samples) -> str:
        return "".join(segment.text for segment in model.transcribe(samples, language="en")[0])

    counts = {TUNING: Counter[str](), HELD_OUT: Counter[str]()}
    seconds = dict.fromkeys(SIDES, 0.0)
    for number, name in enumerate(sorted(labels), 1):
        samples, keys = read_audio(folder / name), " ".join(labels[name])
        count = counts[HELD_OUT if number % 2 else TUNING]
        count["all"] += len(words(keys))
        for side, transcribe in zip(SIDES, (ours.transcribe, stock), strict=True):
            began = time.process_time()
            heard = transcribe(samples)
            seconds[side] += time.process_time() - began
            missed = missed_words(keys, heard)
            count[side] += len(words(keys)) - len(missed)
            if missed:
                print(f"{side:5} missed {', '.join(missed)} in {name}: {heard.strip()!r}")

    print(", ".join(f"{side}: {seconds[side] / len(labels) * 1e3:.0f} ms of a core a clip" for side in SIDES))
    print(f"{TUNING}: {counts[TUNING]['ours']} against {counts[TUNING]['stock']}, of {counts[TUNING]['all']}")
    card = Scorecard()
    for name, count in {HELD_OUT: counts[HELD_OUT], "all clips": counts[TUNING] + counts[HELD_OUT]}.items():
        card.at_least(f"key words heard in {name}", count["ours"], count["stock"], f"of {count['all']}")
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
