"""How late 100 timers ring while Whisper transcribes in the same process.

A timer is late by the time from its end to the first loud sound in a recording of a real sound server.
All are set at the start, and each is stopped once it has been heard.
"""

import os
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soxr

from benchmarks.measure import Scorecard
from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.tts.shared import SharedTts
from embody_mqtt.node.node import Node
from embody_mqtt.protocol.timers import TimerCommand
from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker
from embody_mqtt.voice.speaking import Speaker
from tests.peers.brokers import Broker
from tests.peers.members import member
from tests.peers.sound import SoundServer
from tests.peers.waiting import wait_until

TIMERS = 100
# Longer than the target, so that a late ring cannot pass for the next timer's.
SPACING_SECONDS = 0.8
# Long enough for the sound card to have been released, so that the first timer must open it.
FIRST_SECONDS = 5
REQUEST = "Could you tell me whether it will rain in the afternoon, and if I should take an umbrella?"


def main() -> int:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Broker.mosquitto(folder))
        sound = stack.enter_context(SoundServer())
        os.environ.update(sound.env)
        node = Node(member(broker.url, config={"node": {"id": "den"}}))
        keeper = Keeper(node.member, folder / "timers.json")
        stack.callback(keeper.flush)
        tts = stack.enter_context(SharedTts(node.config))
        speaker = Speaker(node, tts, Loudspeaker(node.config.audio.device))
        for part in (node.member, speaker, keeper.attach(node, speaker)):
            stack.enter_context(part)
        wait_until(lambda: speaker.has_voice, 120)

        pieces = tts.speak(REQUEST, lambda: True)
        request = np.concatenate([soxr.resample(each.samples, each.rate, 16_000) for each in pieces])
        recogniser = open_recogniser(node.config)
        transcripts, is_over = [recogniser.transcribe(request)], threading.Event()

        def transcribe() -> None:
            while not is_over.is_set():
                transcripts.append(recogniser.transcribe(request))

        load = threading.Thread(target=transcribe)
        load.start()
        stack.callback(load.join)
        stack.callback(is_over.set)
        recording = stack.enter_context(sound.recording())

        def first_sound(since: float) -> float | None:
            blocks = recording.blocks[-500:]
            return next((at for at, block in blocks if at >= since and np.abs(block).max() > 0.01), None)

        ends = []
        for number in range(TIMERS):
            seconds = FIRST_SECONDS + number * SPACING_SECONDS
            ends.append(time.perf_counter() + seconds)
            keeper.apply(TimerCommand(seconds=seconds, node=node.id))
        lateness = []
        for end in ends:
            time.sleep(max(0, end - time.perf_counter()))
            lateness.append(wait_until(lambda end=end: first_sound(end)) - end)
            keeper.dismiss(node.id)

    card = Scorecard()
    detail = f"median {statistics.median(lateness):.3f} s, during {len(transcripts) - 1} transcriptions"
    card.at_most(f"seconds that the latest of {TIMERS} timers was late", max(lateness), 0.5, detail)
    return card.exit_code


if __name__ == "__main__":
    sys.exit(main())
