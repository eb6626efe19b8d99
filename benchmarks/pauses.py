"""Requests with a 1 s pause after a random word. FOLDER holds one spoken request in each WAV or FLAC file.

The real `TurnTracker` and the real models run on a simulated clock, which charges each model the time that it
was measured to take. The agent is a stand-in, whose answer is heard a fixed time after the ask.
"""

import argparse
import math
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from faster_whisper import WhisperModel, decode_audio
from faster_whisper.tokenizer import Tokenizer

from benchmarks.measure import Scorecard
from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block, Samples
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.stt.spectrogram import log_mel
from embody_mqtt.engines.stt.whisper import DEFAULT_MODEL
from embody_mqtt.engines.stt.whisper_models import model_folder
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import SURELY_FINISHED, USUAL_SILENCE, Pause, Silence, SoundAndWords
from embody_mqtt.engines.turn_model import TurnModel, download, locate
from embody_mqtt.engines.vad import SpeechDetector, SpeechModel
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.voice.listening.actions import Ending, Verdict
from embody_mqtt.voice.listening.turns import TurnTracker

_CONFIG = Config.model_validate({"stt": {"threads": 1}})
_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
_WHOLE, _NO_EARLY_HALF = 0.95, 0.6
_FRAME = RATE // 100
# How far a recording's edges may lie inside the request's, in blocks.
_SLACK = 3


class Request(NamedTuple):
    blocks: Samples
    speech_chances: list[float]
    first_speech: int
    last_speech: int


class Outcome(NamedTuple):
    is_whole: bool
    has_no_early_half: bool
    wait: float


def timed(model: Callable[[Samples], Any]) -> Callable[[bytes], tuple[Any, float]]:
    """Each sound is run once. Its cost is processor time, so that other programs do not count."""

    @cache
    def run(sound: bytes) -> tuple[Any, float]:
        began = time.process_time()
        return model(np.frombuffer(sound, np.float32)), time.process_time() - began

    return run


class Models:
    def __init__(self) -> None:
        file, repository = locate(_CONFIG)
        if repository and not file.exists():
            download(repository, file)
        self._recogniser, self._speech = open_recogniser(_CONFIG), SpeechModel()
        self._recogniser.load()
        self.words, self.turn = timed(self._recogniser.transcribe), timed(TurnModel(file).finished_chance)
        self._aligner = WhisperModel(str(model_folder(DEFAULT_MODEL)), compute_type="int8", cpu_threads=1)

    def with_a_pause(self, path: Path, seed: int) -> Request:
        """The pause is noise at the level of the clip's own quietest moments."""
        samples = decode_audio(str(path))
        dice = random.Random(f"{seed} {path.name}")
        levels = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)
        # Whisper's times are rough, so the cut goes to the quietest frame near the word's end.
        near = max(0, round(dice.choice(self._word_ends(samples)[:-1]) * RATE / _FRAME) - 6)
        cut = (near + int(levels[near : near + 13].argmin())) * _FRAME
        noise = np.random.default_rng(dice.getrandbits(32)).normal(0, np.percentile(levels, 3), 6 * RATE)
        lead, pause, end = np.split(noise, [RATE // 2, RATE * 3 // 2])
        sound = np.concatenate([lead, samples[:cut], pause, samples[cut:], end], dtype=np.float32)
        blocks = sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK)
        chances = list(map(SpeechDetector(self._speech).chance, blocks))
        speech = np.flatnonzero(np.array(chances) >= 0.5)
        return Request(blocks, chances, int(speech[0]), int(speech[-1]))

    def _word_ends(self, samples: Samples) -> list[float]:
        whisper = self._aligner
        tokenizer = Tokenizer(whisper.hf_tokenizer, True, "transcribe", "en")
        features = log_mel(samples, whisper.feature_extractor.mel_filters, math.ceil(len(samples) / RATE) + 2)
        tokens = tokenizer.encode(" " + self._recogniser.transcribe(samples))
        (words,) = whisper.find_alignment(
            tokenizer, [tokens], whisper.encode(features), len(samples) // _FRAME
        )
        return [each["end"] for each in words if any(map(str.isalnum, each["word"]))]


class Room:
    """The `TurnActions` for one request, begun with Enter. `sure` is None for plain silence."""

    def __init__(self, models: Models, request: Request, sure: float | None, answer_seconds: float) -> None:
        self._models, self._request, self._answer_seconds = models, request, answer_seconds
        detector = SoundAndWords("en", self._judge, sure) if sure else Silence(USUAL_SILENCE)
        self._turns = TurnTracker(_CONFIG, self, detector, overhears=False, hurries=True)
        self._now = self._recogniser_free_at = 0.0
        self._number = self._asks = 0
        self._answered_at = self._asked_at = math.inf
        self._due: list[tuple[float, Callable[[], object]]] = []
        # The first and last block of the newest transcription, and of the ask that stands.
        self._span = self._asked = (0, 0)

    def run(self) -> Outcome:
        self._turns.toggle(0)
        for number, samples in enumerate(self._request.blocks):
            at = (number + 1) * BLOCK_SECONDS
            while self._due and (first := min(self._due, key=lambda each: each[0]))[0] <= at:
                self._due.remove(first)
                self._now = first[0]
                first[1]()
                self._turns.review(self._now)
            self._now, self._number = at, number
            self._turns.hear(Block(at, samples))
        _, _, began, ended = self._request
        is_whole = self._asked[0] <= began + _SLACK and self._asked[1] >= ended - _SLACK
        return Outcome(is_whole, is_whole and self._asks == 1, self._asked_at - (ended + 1) * BLOCK_SECONDS)

    def speech_chance(self, samples: Samples) -> float:
        return self._request.speech_chances[self._number]

    def transcribe(self, job: Job) -> None:
        first = int((self._request.blocks == job.samples[:BLOCK]).all(axis=1).argmax())
        self._span = first, first + len(job.samples) // BLOCK - 1
        self._due.append((max(self._now, self._recogniser_free_at), partial(self._begin, job)))

    def _begin(self, job: Job) -> None:
        """As in the `Transcriber`, a job that has begun runs to its end, even if speech goes on."""
        if job.is_wanted:
            text, seconds = self._models.words(job.samples.tobytes())
            self._recogniser_free_at = self._now + seconds
            self._due.append((self._recogniser_free_at, partial(setattr, job, "text", text)))

    def _judge(self, pause: Pause) -> None:
        chance, seconds = self._models.turn(pause.samples.tobytes())

        def tell() -> None:
            pause.finished_chance, pause.awaits_model = chance, False

        pause.awaits_model = True
        self._due.append((self._now + seconds, tell))

    def deliver(self, text: str, *, joins: bool, ending: Ending) -> None:
        self._asks, self._asked, self._asked_at = self._asks + 1, self._span, self._now
        self._answered_at = self._now + self._answer_seconds

    def drop(self, reason: Dropped, text: str = "") -> None:
        """It shows in the score, as a request that was not asked whole."""

    def may_join(self) -> bool:
        return self._now < self._answered_at

    def withdraw(self) -> None:
        self._asked = 0, 0

    def fail(self, problem: str, *, aloud: bool) -> None:
        raise RuntimeError(problem)

    def claim(self, spoken_at: float, loudness: float, verdict: Verdict) -> None:
        verdict(True, self._now)

    def wake(self) -> None:
        """Nobody sees or hears this room."""

    acknowledge = interrupt = chime = wake


def score(
    models: Models, requests: list[Request], name: str, sure: float | None, answer_seconds: float
) -> tuple[float, float]:
    outcomes = [Room(models, each, sure, answer_seconds).run() for each in requests]
    whole, clean = sum(each.is_whole for each in outcomes), sum(each.has_no_early_half for each in outcomes)
    waits = [each.wait for each in outcomes if each.is_whole] or [math.nan]
    print(
        f"{name}: of {len(outcomes)}, {whole} whole and {clean} with no early half; the ask follows the last "
        f"word by a median of {statistics.median(waits):.2f} s, "
        f"and by over 1.1 s in {sum(each > 1.1 for each in waits)}",
        flush=True,
    )
    return whole / len(outcomes), clean / len(outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--answer-seconds", type=float, default=1, help="from an ask to its answer's sound")
    given = parser.parse_args()
    paths = sorted(path for path in given.folder.glob("*") if path.suffix in (".wav", ".flac"))
    if len(paths) < 2:
        parser.error(f"{given.folder} needs at least two WAV or FLAC files")
    models = Models()

    requests = [models.with_a_pause(path, given.seed) for path in paths[::2]]
    tuned = {
        sure: score(models, requests, f"tuning half, at {sure}", sure, given.answer_seconds)
        for sure in _THRESHOLDS
    }
    # The lowest answers soonest.
    enough = [sure for sure, (whole, clean) in tuned.items() if whole >= _WHOLE and clean >= _NO_EARLY_HALF]
    print(f"The lowest threshold that meets both: {min(enough, default=None)}. In use: {SURELY_FINISHED}.")

    requests = [models.with_a_pause(path, given.seed) for path in paths[1::2]]
    whole, clean = score(models, requests, "other half", SURELY_FINISHED, given.answer_seconds)
    score(models, requests, "other half, with an answer that is heard at once", SURELY_FINISHED, 0)
    score(models, requests, "other half, by 0.5 s of silence and with no joining", None, 0)
    card = Scorecard()
    card.at_least("requests that reach the agent whole", whole, _WHOLE)
    card.at_least("requests with no early half sent", clean, _NO_EARLY_HALF)
    return card.exit_code


if __name__ == "__main__":
    sys.exit(main())
