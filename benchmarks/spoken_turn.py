"""From the end of speech to the first sound of the reply, with an instant brain, beside a Wyoming chain.

    python -m benchmarks.spoken_turn FOLDER

Ours is `embody run`, timed between a virtual microphone and a virtual speaker. Theirs is charged only its
closing silence, its transcription and its first chunk of audio: no broker, and no sound device.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from math import inf
from pathlib import Path

from faster_whisper import decode_audio
from faster_whisper.vad import get_speech_timestamps

from benchmarks.measure import Scorecard
from benchmarks.wyoming_piper import wyoming_piper
from benchmarks.wyoming_whisper import wyoming_whisper
from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.replies import Replies, ReplyStream
from embody_mqtt.audio.samples import Samples
from embody_mqtt.protocol.commands import Ask
from tests.peers.brokers import Broker
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.sound import SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

THEIR_CLOSING_SILENCE = 0.7
REPLY = "The lights in the office are off now, and the front door is locked."
# A command that is not understood gets no reply, and counts as the slowest.
_PATIENCE = 4


class InstantBrain:
    def start(self, ask: Ask, reply: ReplyStream) -> None:
        reply.finish(REPLY)

    def stop(self) -> None:
        pass

    def forget(self, past: object) -> None:
        pass


def up_to_the_last_word(path: Path) -> Samples:
    """So that the end of the sound is the end of the speech."""
    clip = decode_audio(str(path))
    return clip[: get_speech_timestamps(clip, speech_pad_ms=0, min_silence_duration_ms=100)[-1]["end"]]


def our_turn(run: Serving, sound: SoundServer, spy: Spy, clip: Samples) -> float:
    with sound.recording("microphone") as room, sound.recording() as speaker:
        run.type("")
        spy.wait("state", "listening")
        # The time that a person takes to begin.
        time.sleep(0.3)
        sound.say(clip)
        gives_up_at = time.monotonic() + _PATIENCE
        wait_until(lambda: speaker.loud_times() or time.monotonic() > gives_up_at)
        first_sound = min(speaker.loud_times(), default=inf)
        spy.send("cmd/stop", "stop")
        spy.wait("state", "idle")
    return first_sound - room.loud_times(1e-4)[-1]


def their_turn(
    transcribe: Callable[[Samples], str], first_audio: Callable[[str], float], clip: Samples
) -> float:
    began = time.perf_counter()
    transcribe(clip)
    return THEIR_CLOSING_SILENCE + time.perf_counter() - began + first_audio(REPLY)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds spoken commands as WAV files")
    clips = [up_to_the_last_word(path) for path in sorted(parser.parse_args().folder.glob("*.wav"))]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        config = folder / "config.yaml"
        config.write_text("voice: {provider: piper}\nvoice_input: {follow_up: false}")
        transcribe = stack.enter_context(wyoming_whisper(os.cpu_count() or 1))
        first_audio = stack.enter_context(wyoming_piper())
        broker, sound = stack.enter_context(Broker.mosquitto(folder)), stack.enter_context(SoundServer())
        spy = stack.enter_context(Spy(broker.port))
        brain = member(broker.url, 1, state="idle", config={"agent": {"trust_anonymous_broker": True}})
        AskQueue(brain, Replies(brain), InstantBrain()).open()
        stack.enter_context(brain)
        env = sound.env | {"XDG_STATE_HOME": str(folder)}
        run = stack.enter_context(Serving("run", "--config", config, url=broker.url, env=env))
        wait_until(
            lambda: any({"speak", "listen"} <= set(each["abilities"]) for each in spy.members().values()), 600
        )
        rounds = [
            (our_turn(run, sound, spy, clip), their_turn(transcribe, first_audio, clip))
            for clip in [clips[0], *clips]
        ]
    # The first round warms both sides up.
    ours, theirs = (statistics.median(side[1:]) for side in zip(*rounds, strict=True))
    print(f"{sum(our_time == inf for our_time, _ in rounds[1:])} of {len(clips)} got no reply")
    card = Scorecard()
    card.at_most("our turn / theirs", ours / theirs, 0.4, f"{ours * 1e3:.0f} / {theirs * 1e3:.0f} ms")
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
