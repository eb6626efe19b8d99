"""From the end of speech to the first sound of the reply, with an instant brain, beside a Wyoming chain.

    python -m benchmarks.spoken_turn FOLDER [--clips N]

Ours is `embody run`, timed between a virtual microphone and a virtual speaker. Theirs is charged only its
closing silence, its transcription and its first chunk of audio: no broker, and no sound device.
Two more sides show what the defaults are worth: ours with their silence, and theirs with our beam of 1.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple

import yaml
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
_PATIENCE = 6


class Turn(NamedTuple):
    """Seconds from the end of speech."""

    to_text: float
    to_sound: float


Side = Callable[[Samples], Turn]


class InstantBrain:
    asked_at = -inf

    def start(self, ask: Ask, reply: ReplyStream) -> None:
        self.asked_at = time.perf_counter()
        reply.finish(REPLY)

    def stop(self) -> None:
        pass

    def forget(self, past: object) -> None:
        pass


def up_to_the_last_word(path: Path) -> Samples:
    """So that the end of the sound is the end of the speech."""
    clip = decode_audio(str(path))
    return clip[: get_speech_timestamps(clip, speech_pad_ms=0, min_silence_duration_ms=100)[-1]["end"]]


def our_turn(run: Serving, sound: SoundServer, spy: Spy, brain: InstantBrain, clip: Samples) -> Turn:
    with sound.recording("microphone") as room, sound.recording() as speaker:
        run.type("")
        spy.wait("state", "listening")
        # The time that a person takes to hear the chime and begin.
        time.sleep(0.6)
        sound.say(clip)
        gives_up_at = time.monotonic() + _PATIENCE
        # The recordings are searched afterwards, since that would take a core from the turn.
        wait_until(lambda: spy.latest("state") == "speaking" or time.monotonic() > gives_up_at)
        time.sleep(0.5)
        spy.send("cmd/stop", "stop")
        spy.wait("state", "idle")
    ended = room.loud_times(1e-4)[-1]
    if brain.asked_at < ended:
        # Nothing was asked, or only an early half.
        return Turn(inf, inf)
    # What sounds before the ask, such as the chime, is not the reply.
    first_sound = min((at for at in speaker.loud_times() if at > brain.asked_at), default=inf)
    return Turn(brain.asked_at - ended, first_sound - ended)


def start_ours(stack: ExitStack, **voice_input: float) -> Side:
    """With a broker and sound devices of its own, so that two of them can take turns."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    config = folder / "config.yaml"
    sections = {
        "voice": {"provider": "piper"},
        "voice_input": {"follow_up": False, **voice_input},
        # So that the commands about timers reach the brain too, and get the same reply as on their side.
        "route": {"everyday": False},
    }
    config.write_text(yaml.safe_dump(sections))
    broker, sound = stack.enter_context(Broker.mosquitto(folder)), stack.enter_context(SoundServer())
    spy, brain = stack.enter_context(Spy(broker.port)), InstantBrain()
    agent = member(broker.url, 1, state="idle", config={"agent": {"trust_anonymous_broker": True}})
    AskQueue(agent, Replies(agent), brain).open()
    stack.enter_context(agent)
    env = sound.env | {"XDG_STATE_HOME": str(folder)}
    run = stack.enter_context(Serving("run", "--config", config, url=broker.url, env=env))
    wait_until(
        lambda: any({"speak", "listen"} <= set(each["abilities"]) for each in spy.members().values()), 600
    )
    return partial(our_turn, run, sound, spy, brain)


def their_turn(
    transcribe: Callable[[Samples], str], first_audio: Callable[[str], float], clip: Samples
) -> Turn:
    began = time.perf_counter()
    transcribe(clip)
    to_text = THEIR_CLOSING_SILENCE + time.perf_counter() - began
    return Turn(to_text, to_text + first_audio(REPLY))


def median_turn(name: str, turns: tuple[Turn, ...]) -> float:
    """Prints the side's line, and gives its seconds to the first sound."""
    to_text, to_sound = map(statistics.median, zip(*turns, strict=True))
    print(
        f"{name}: text after {to_text * 1e3:.0f} ms, sound after {to_sound * 1e3:.0f} ms; "
        f"{sum(each.to_sound == inf for each in turns)} of {len(turns)} got no reply; "
        f"each: {' '.join(f'{each.to_sound * 1e3:.0f}' for each in turns)}"
    )
    return to_sound


def given_clips(description: str | None) -> list[Samples]:
    """Those that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds spoken commands as WAV files")
    parser.add_argument("--clips", type=int, help="use only so many, spread over the folder")
    given = parser.parse_args()
    paths = sorted(given.folder.glob("*.wav"))
    if not paths:
        parser.error(f"{given.folder} holds no WAV file")
    count = given.clips or len(paths)
    return [up_to_the_last_word(path) for path in paths[:: max(1, len(paths) // count)][:count]]


def main() -> int:
    clips = given_clips(__doc__)
    with ExitStack() as stack:
        first_audio = stack.enter_context(wyoming_piper())

        def start_theirs(beam: int | None) -> Side:
            transcribe = stack.enter_context(wyoming_whisper(os.cpu_count() or 1, beam=beam))
            return partial(their_turn, transcribe, first_audio)

        fixed = f"{THEIR_CLOSING_SILENCE} s of silence"
        sides = {
            "ours, with the silence that it chooses (0.2 to 2.5 s)": start_ours(stack),
            f"ours, with {fixed}": start_ours(stack, closing_silence=THEIR_CLOSING_SILENCE),
            f"theirs, with {fixed} and its default beam": start_theirs(None),
            f"theirs, with {fixed} and beam 1": start_theirs(1),
        }
        rounds = [[side(clip) for side in sides.values()] for clip in [clips[0], *clips]]
    # The first round warms every side up.
    ours, ours_fixed, theirs, theirs_greedy = map(median_turn, sides, zip(*rounds[1:], strict=True))
    print(f"at equal silence: {ours_fixed / theirs:.2f}")
    print(f"against beam 1: {ours / theirs_greedy:.2f}")
    print(f"at equal silence, against beam 1: {ours_fixed / theirs_greedy:.2f}")
    card = Scorecard()
    card.at_most("our turn / theirs, each with its defaults", ours / theirs, 0.25)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
