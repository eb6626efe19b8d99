"""Tabs as rooms of one `embody run`: a spoken turn beside the sound card's, and what a further room costs.

    python -m benchmarks.rooms FOLDER

A turn runs from the end of speech at a virtual microphone to the first sound at a virtual speaker, with an
instant brain. The tab is the face in real Chromium, on the same two devices as the sound card; they take
turns. The further rooms are scripted tabs, as a tablet's own work is no cost to the host. Each hears talk
without the wake word all the time, and only the process of `embody run` is charged.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path

import numpy as np

from benchmarks.footprint import usage
from benchmarks.measure import Scorecard
from benchmarks.spoken_turn import InstantBrain, up_to_the_last_word
from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.replies import Replies
from embody_mqtt.audio.samples import RATE, Samples
from tests.peers.brokers import Broker
from tests.peers.embody import Serving
from tests.peers.listening_node import clip as test_clip
from tests.peers.members import member
from tests.peers.sound import SoundServer
from tests.peers.spy import Spy
from tests.peers.tab import Tab
from tests.peers.waiting import wait_until

ROOMS = 8
# Everyday commands are off, because a timer's command waits on purpose, and its ring would pass for a reply.
CONFIG = """
node: {id: card}
persona: {wake_word: hey jarvis}
wakeword: {enabled: true, acknowledge: false}
voice: {provider: piper}
voice_input: {follow_up: false, chime: false}
route: {everyday: false}
"""
# A command that is not understood gets no reply, and counts as the slowest.
_PATIENCE = 6
_CHROMIUM_FLAGS = (
    *("--headless", "--no-sandbox", "--no-first-run", "--disable-gpu"),
    *("--disable-background-networking", "--disable-component-update"),
    # Small, since a tablet draws its face with a processor of its own.
    *("--window-size=240,160", "--force-prefers-reduced-motion"),
    *("--use-fake-ui-for-media-stream", "--autoplay-policy=no-user-gesture-required"),
)


def wait_for_voice(spy: Spy, node: str) -> None:
    reports = lambda: (each for each in spy.members().values() if each.get("node") == node)  # noqa: E731
    wait_until(lambda: any({"speak", "listen"} <= set(each["abilities"]) for each in reports()), 600)


def mute(spy: Spy, node: str, *, is_muted: bool) -> None:
    spy.send(f"nodes/{node}/cmd/mute", {"mute": is_muted})
    wait_until(lambda: spy.json(f"nodes/{node}/settings")[-1]["mute"] == is_muted)


def come_to_rest(spy: Spy) -> None:
    spy.send("cmd/stop", "stop")
    spy.wait("state", "idle")


def turn_length(ended: float, first_sound: float) -> float:
    """A sound before the end of speech answers an early half, so the whole command got no reply."""
    return first_sound - ended if first_sound > ended else inf


def turn_through_devices(node: str, sound: SoundServer, spy: Spy, clip: Samples) -> float:
    mute(spy, node, is_muted=False)
    # For the microphone to open.
    time.sleep(1.5)
    with sound.recording("microphone") as room, sound.recording() as speaker:
        sound.say(test_clip("hey_jarvis"))
        spy.wait("state", "listening")
        sound.say(clip)
        gives_up_at = time.monotonic() + _PATIENCE
        wait_until(lambda: speaker.loud_times() or time.monotonic() > gives_up_at)
        first_sound = min(speaker.loud_times(), default=inf)
        come_to_rest(spy)
    mute(spy, node, is_muted=True)
    return turn_length(room.loud_times(1e-4)[-1], first_sound)


@contextmanager
def chromium(address: str, sound: SoundServer) -> Iterator[None]:
    """With no debugger attached, as on a tablet: one would copy every request that the page makes."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        program = shutil.which("chromium") or "chromium-browser"
        argv = [program, *_CHROMIUM_FLAGS, f"--user-data-dir={profile}", address]
        with subprocess.Popen(argv, env=os.environ | sound.env, stderr=subprocess.DEVNULL) as browser:
            try:
                yield
            finally:
                browser.terminate()


def compare_turns(card: Scorecard, run: Serving, sound: SoundServer, spy: Spy, clips: list[Samples]) -> None:
    mute(spy, "card", is_muted=True)
    with chromium(f"{run.address}/?room=tab", sound):
        wait_for_voice(spy, "tab")
        rounds = [
            [turn_through_devices(node, sound, spy, clip) for node in ("tab", "card")]
            for clip in [clips[0], *clips]
        ]
    # The first round warms both sides up.
    tab, sound_card = (side[1:] for side in zip(*rounds, strict=True))
    print(
        f"of {len(clips)}, {tab.count(inf)} got no reply in the tab, and {sound_card.count(inf)} by the card"
    )
    ours, theirs = statistics.median(tab), statistics.median(sound_card)
    card.at_most(
        "a tab's turn / the sound card's", ours / theirs, 1.25, f"{ours * 1e3:.0f} / {theirs * 1e3:.0f} ms"
    )
    wait_until(lambda: all(each.get("node") != "tab" for each in spy.members().values()), 30)


def scripted_turn(tab: Tab, spy: Spy, clip: Samples) -> float:
    """From the wake word on. It ends when the reply's first sound reaches the tab."""
    tab.events.clear()
    pause = np.zeros(RATE // 3, np.float32)
    tab.say(np.concatenate([test_clip("hey_jarvis"), pause, clip]))
    said_at = wait_until(lambda: tab.said_at, 30)
    wait_until(lambda: tab.all("audio") or time.perf_counter() > said_at + _PATIENCE)
    first_sound = min((at for at, name, _ in list(tab.events) if name == "audio"), default=inf)
    come_to_rest(spy)
    time.sleep(1.5)
    return turn_length(said_at, first_sound)


def cost_of_waiting(run: Serving, seconds: float) -> tuple[float, float]:
    """Percent of a core, and megabytes."""
    time.sleep(3)
    began, (used, _) = time.monotonic(), usage(run.process)
    time.sleep(seconds)
    used_by_now, megabytes = usage(run.process)
    return 100 * (used_by_now - used) / (time.monotonic() - began), megabytes


def add_rooms(card: Scorecard, run: Serving, spy: Spy, clips: list[Samples], seconds: float) -> None:
    with ExitStack() as stack:

        def open_room(name: str, background: "Samples | None" = None) -> Tab:
            tab = stack.enter_context(Tab(run.port, name, background=background))
            tab.wait_for_voice()
            tab.wait("microphone", open=True)
            return tab

        first = open_room("first")
        scripted_turn(first, spy, clips[0])
        alone = statistics.median(scripted_turn(first, spy, clip) for clip in clips)
        share, megabytes = cost_of_waiting(run, seconds)
        further = [open_room(f"room {number}", np.concatenate(clips)) for number in range(1, ROOMS)]
        all_share, all_megabytes = cost_of_waiting(run, seconds)
        card.at_most("each further room, MB", (all_megabytes - megabytes) / len(further), 15)
        detail = f"{share:.1f} with one room, {all_share:.1f} with {ROOMS}"
        card.at_most("each further room, % of a core", (all_share - share) / len(further), 3, detail)
        crowded = statistics.median(scripted_turn(first, spy, clip) for clip in clips)
        detail = f"{crowded * 1e3:.0f} / {alone * 1e3:.0f} ms"
        card.at_most(f"a turn among {ROOMS} rooms / alone", crowded / alone, 1.25, detail)
        # A room that had gone deaf would be cheap too.
        answered = sum(scripted_turn(tab, spy, clips[0]) < inf for tab in map(quieted, further))
        card.at_least("further rooms that then answer", answered, len(further))


def quieted(tab: Tab) -> Tab:
    """Talk that went on would keep the request from ending."""
    tab.background = np.zeros(RATE, np.float32)
    return tab


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds spoken commands as WAV files")
    parser.add_argument("--clips", type=int, default=9, help="how many of them to use")
    parser.add_argument("--seconds", type=float, default=20, help="how long to measure the waiting")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.wav"))
    if not paths:
        parser.error(f"{arguments.folder} holds no WAV file")
    spread = paths[:: max(1, len(paths) // arguments.clips)][: arguments.clips]
    clips = [up_to_the_last_word(path) for path in spread]
    card = Scorecard()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "config.yaml").write_text(CONFIG)
        broker, sound = stack.enter_context(Broker.mosquitto(folder)), stack.enter_context(SoundServer())
        spy = stack.enter_context(Spy(broker.port))
        brain = member(broker.url, 1, state="idle", config={"agent": {"trust_anonymous_broker": True}})
        AskQueue(brain, Replies(brain), InstantBrain()).open()
        stack.enter_context(brain)
        env = sound.env | {"XDG_STATE_HOME": str(folder)}
        run = stack.enter_context(Serving("run", "--config", folder / "config.yaml", url=broker.url, env=env))
        wait_for_voice(spy, "card")
        compare_turns(card, run, sound, spy, clips)
        add_rooms(card, run, spy, clips, arguments.seconds)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
