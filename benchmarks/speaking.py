"""How soon speech starts, beside wyoming-piper and Kokoro, and how soon it stops.

Run it with: python -m benchmarks.speaking
"""

import argparse
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard, interleaved_medians
from benchmarks.wyoming_piper import VOICE, wyoming_piper
from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts.fallback import FallbackTts
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.speech import ReplyReader
from embody_mqtt.speech.verbal import verbalize
from tests.peers.brokers import Broker
from tests.peers.sound import SoundServer
from tests.peers.speaking_node import speaking_node
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

SENTENCE = (
    "The weather in the garden will stay bright and warm for most of the afternoon "
    "before a light rain arrives from the western hills."
)
# Model-written, as agents begin their replies: from one word to a long sentence with no comma.
OPENINGS = (
    "Done. The kitchen lights are off.",
    "Sure! I'll remind you at six.",
    "Good morning! You have two meetings today.",
    "The front door is locked.",
    "Yes, the backup finished about an hour ago.",
    "I've set a timer for ten minutes.",
    "Sorry, I couldn't reach the thermostat. Shall I try again?",
    "It's 18 degrees and cloudy, with rain likely after four.",
    "I found three files that match. The newest is from Tuesday.",
    "The build failed because two tests in the payment module timed out.",
    "If you leave in the next ten minutes, you should still catch the early train.",
    SENTENCE,
)
ROUNDS = 15
ROUNDS_AN_OPENING = 5
# Where scripts/test keeps it.
KOKORO_VOICE = Path(__file__).parents[1] / ".cache/models/kokoro-voices/af_heart.bin"


def loaded(provider: str, voice: str) -> FallbackTts:
    tts = FallbackTts(Voice(provider=provider, voice_id=voice, fallback=(), timeout=60), print, lambda: None)
    tts.load()
    return tts


def first_audio(tts: FallbackTts, text: str) -> float:
    """It lets the sentence finish, so that no work is left over for the next trial."""
    began = time.perf_counter()
    reading = ReplyReader(block=False).read(Reply(id="a", seq=1, text=text, final=True))
    return [time.perf_counter() for _ in tts.speak(verbalize(reading.sentences[0], "en"))][0] - began  # noqa: RUF015


def measure_kokoro(rounds: int) -> None:
    engines = {"piper": loaded("piper", VOICE), "kokoro": loaded("kokoro", str(KOKORO_VOICE))}
    times = []
    for text in OPENINGS:
        trials = {name: partial(first_audio, tts, text) for name, tts in engines.items()}
        piper, kokoro = interleaved_medians(trials, rounds, rest=0.3).values()
        print(f"{kokoro * 1e3:4.0f} ms with Kokoro, {piper * 1e3:4.0f} ms with Piper: {text}")
        times.append((piper, kokoro))
    piper, kokoro = (statistics.median(side) * 1e3 for side in zip(*times, strict=True))
    print(f"first audio: Kokoro {kokoro:.0f} ms, Piper {piper:.0f} ms; {kokoro / piper:.1f} times as long")


def measure_start(card: Scorecard, rounds: int) -> None:
    ours = partial(first_audio, loaded("piper", VOICE))
    times = []
    with wyoming_piper() as theirs:
        theirs(OPENINGS[0])
        for text in OPENINGS:
            trials = {"ours": partial(ours, text), "theirs": partial(theirs, text)}
            our_time, their_time = interleaved_medians(trials, rounds, rest=0.3).values()
            print(f"{our_time * 1e3:4.0f} ms against {their_time * 1e3:4.0f} ms: {text}")
            times.append((our_time, their_time))
    ratios = [their_time / our_time for our_time, their_time in times]
    our_ms, their_ms = (statistics.median(side) * 1e3 for side in zip(*times, strict=True))
    detail = f"{our_ms:.0f} ms against {their_ms:.0f} ms; from {min(ratios):.1f} to {max(ratios):.1f} times"
    card.at_least("first audio, times as soon", their_ms / our_ms, 3, detail)


def measure_stop(card: Scorecard, rounds: int) -> None:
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
        for _ in range(rounds):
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, help="how often to time each opening, and the stop")
    rounds = parser.parse_args().rounds
    card = Scorecard()
    measure_start(card, rounds or ROUNDS_AN_OPENING)
    measure_kokoro(rounds or ROUNDS_AN_OPENING)
    measure_stop(card, rounds or ROUNDS)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
