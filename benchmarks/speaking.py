"""How soon speech starts, beside wyoming-piper, and how soon it stops: python -m benchmarks.speaking"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard, interleaved_medians
from benchmarks.wyoming_piper import VOICE, wyoming_piper
from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts.fallback import FallbackTts
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.speech import ReplyReader
from tests.peers.brokers import Broker
from tests.peers.sound import SoundServer
from tests.peers.speaking_node import speaking_node
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

SENTENCE = (
    "The weather in the garden will stay bright and warm for most of the afternoon "
    "before a light rain arrives from the western hills."
)
ROUNDS = 15


def measure_start(card: Scorecard) -> None:
    tts = FallbackTts(Voice(provider="piper", voice_id=VOICE, fallback=()), print, lambda: None)
    tts.load()

    def ours() -> float:
        began = time.perf_counter()
        reading = ReplyReader(block=False).read(Reply(id="a", seq=1, text=SENTENCE, final=True))
        return [time.perf_counter() for _ in tts.speak(reading.sentences[0])][0] - began  # noqa: RUF015

    with wyoming_piper() as first_audio:
        trials = {"ours": ours, "theirs": lambda: first_audio(SENTENCE)}
        our_time, their_time = interleaved_medians(trials, ROUNDS, rest=0.3).values()
    detail = f"{our_time * 1e3:.0f} ms against {their_time * 1e3:.0f} ms"
    card.at_least("first audio, times as soon", their_time / our_time, 3, detail)


def measure_stop(card: Scorecard) -> None:
    delays = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker.mosquitto(Path(folder)) as broker,
        SoundServer() as sound,
        Spy(broker.port) as spy,
        BareClient(broker.port) as sender,
        speaking_node(broker.url, sound.env, "den", {"provider": "piper"}),
    ):
        wait_until(lambda: any("speak" in each["abilities"] for each in spy.members().values()), 120)
        for _ in range(ROUNDS):
            with sound.recording() as speaker:
                spy.send("cmd/say", SENTENCE)
                # In the middle of a sound, or a pause between words would flatter the figure.
                wait_until(
                    lambda: (
                        len(speaker.loud_times()) > 30
                        and speaker.loud_times(0.1)[-1:] == [speaker.blocks[-1][0]]
                    )
                )
                stopped = time.perf_counter()
                sender.paho.publish("embody/assistant/cmd/stop", "stop")
                time.sleep(0.6)
            delays.append(speaker.loud_times(0.002)[-1] - stopped)
    card.at_most(
        "ms from cmd/stop to silence", statistics.median(delays) * 1e3, 50, f"worst {max(delays) * 1e3:.0f}"
    )


def main() -> int:
    card = Scorecard()
    measure_start(card)
    measure_stop(card)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
