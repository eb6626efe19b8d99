"""Transcription beside wyoming-faster-whisper. FOLDER holds WAV files, each named after its words."""

import argparse
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from faster_whisper import decode_audio

from benchmarks.measure import Scorecard
from benchmarks.words import word_errors, words
from benchmarks.wyoming_whisper import wyoming_whisper
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import open_recogniser


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    clips = {path.stem: decode_audio(str(path)) for path in sorted(given.folder.glob("*.wav"))}
    if not clips:
        parser.error(f"{given.folder} holds no WAV file")

    ours = open_recogniser(Config.model_validate({"stt": {"threads": given.threads}}))
    seconds: dict[str, list[float]] = defaultdict(list)
    errors: Counter[str] = Counter()
    with wyoming_whisper(given.threads) as theirs:
        sides = {"ours": ours.transcribe, "theirs": theirs}
        for transcribe in sides.values():
            transcribe(next(iter(clips.values())))
        for said, samples in clips.items():
            for side, transcribe in sides.items():
                began = time.perf_counter()
                heard = transcribe(samples)
                seconds[side].append(time.perf_counter() - began)
                if wrong := word_errors(said, heard):
                    errors[side] += wrong
                    print(f"{side:6} heard {said!r} as {heard!r}")

    our_ms, their_ms = (statistics.median(seconds[side]) * 1000 for side in sides)
    card = Scorecard()
    card.at_least("times as fast", their_ms / our_ms, 4.5, f"{our_ms:.0f} ms against {their_ms:.0f} ms")
    card.at_most("word errors", errors["ours"], errors["theirs"], f"in {len(words(' '.join(clips)))} words")
    return card.exit_code


if __name__ == "__main__":
    sys.exit(main())
