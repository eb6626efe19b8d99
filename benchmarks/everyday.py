"""How fast `embody run --only face` answers an everyday command, and which way sentences go.

    python -m benchmarks.everyday [FOLDER]

The names of the WAV files in FOLDER are the sentences, such as "set a timer for 5 minutes.wav". They are sent
as text, so this measures the route and not the recogniser. There is no Home Assistant, so a home command is
right if it passes the everyday commands by. The expected routes are model-labelled, by the rule in `_OURS`.
"""

import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard, bare_hop, interleaved_medians
from tests.peers.brokers import Broker
from tests.peers.embody import Serving
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

ROUNDS = 200
PREFIX = "embody/assistant/"
# Slow enough for the limit on commands of one kind.
_REST_SECONDS = 0.015
_OURS = re.compile(r"\btimers?\b|^nevermind$|^what time is it$|^what's the date$")
_COMMANDS = ("What time is it?", "Are you still there?", "How much time is left on my timer?")


def hear(asker: BareClient, text: str) -> tuple[float, bool]:
    """The time to the final reply, and whether the route gave it by itself."""
    began = time.perf_counter()
    asker.paho.publish(PREFIX + "cmd/hear", text)
    arrived, payload = asker.arrivals.get(timeout=30)
    return arrived - began, json.loads(payload).get("aside", False)


def time_commands(card: Scorecard, asker: BareClient, receiver: BareClient) -> None:
    for text in _COMMANDS:
        assert hear(asker, text)[1], text
        trials = {
            "ours": lambda text=text: hear(asker, text)[0],
            "bare": lambda: bare_hop(asker, receiver, "bare"),
        }
        ours, bare = interleaved_medians(trials, ROUNDS, _REST_SECONDS).values()  # type: ignore[arg-type]
        card.at_most(
            f"{text!r} to its reply / bare hop", ours / bare, 5, f"{ours * 1e3:.2f} / {bare * 1e3:.2f} ms"
        )


def count_routes(card: Scorecard, asker: BareClient, folder: Path) -> None:
    sentences = sorted(each.stem for each in folder.glob("*.wav"))
    if not sentences:
        raise SystemExit(f"{folder} has no WAV files")
    wrong = []
    for text in sentences:
        time.sleep(2 * _REST_SECONDS)
        if hear(asker, text)[1] != bool(_OURS.search(text)):
            wrong.append(text)
    card.at_least(
        "sentences on the right route", len(sentences) - len(wrong), len(sentences), ", ".join(wrong)
    )


def main() -> int:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as home, Broker.mosquitto(Path(home)) as broker:
        # Neither the user's own timers nor their Home Assistant may be touched.
        env = {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home, "HASS_URL": "", "HASS_TOKEN": ""}
        os.environ.pop("EMBODY_CONFIG", None)
        with (
            Serving("run", "--only", "face", url=broker.url, env=env),
            BareClient(broker.port, PREFIX + "reply") as asker,
            BareClient(broker.port, "bare") as receiver,
        ):
            with Spy(broker.port) as spy:
                wait_until(lambda: spy.latest("status") == "online")
            time_commands(card, asker, receiver)
            if len(sys.argv) > 1:
                count_routes(card, asker, Path(sys.argv[1]))
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
