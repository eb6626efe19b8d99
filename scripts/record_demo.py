"""Make the recording that `embody demo` plays: `.venv/bin/python -m scripts.record_demo`.

Hermes, its tools, the plugin, the broker and the recorder are real. The language model is scripted.
"""

import tempfile
import time
from pathlib import Path

from embody_mqtt.recording.demo import SESSION
from tests.peers.brokers import Broker
from tests.peers.embody import Running
from tests.peers.hermes import Hermes
from tests.peers.scripted_model import Script, shell
from tests.peers.spy import Spy

THINKING_SECONDS = 0.9
RESTING_SECONDS = 1.2

TURNS = {
    "What is in my notes? @notes": Script(
        calls=(("search_files", {"pattern": "txt"}), ("read_file", {"path": "a.txt"})),
        reply="Hmm, I wonder what these notes are for. What did you have in mind? 🤔",
    ),
    "Run the tests. @tests": shell("sleep 2; exit 1", reply="Sorry, the tests failed. That worries me."),
    "Fix them. @fix": Script(
        calls=(
            ("write_file", {"path": "b.txt", "content": "fixed"}),
            ("terminal", {"command": "sleep 2"}),
        ),
        reply="All the tests pass now! I can't wait to ship it! 🎉",
    ),
    "Thank you! @thanks": Script(reply="Aww, I love working with you ❤️"),
}


def take_turn(hermes, chat, spy, prompt, script):
    hermes.model.scripts[prompt.rpartition("@")[2]] = script
    # The scripted model would answer at once, as no real one does.
    holds = [hermes.model.hold(prompt, after_tools=False)]
    if script.calls:
        holds.append(hermes.model.hold(prompt, after_tools=True))
    chat.type(prompt)
    for hold in holds:
        with hold:
            hold.wait()
            time.sleep(THINKING_SECONDS)
    spy.wait("state", "idle", timeout=60)
    time.sleep(RESTING_SECONDS)


def main(folder):
    with Broker.mosquitto(folder) as broker, Spy(broker.port) as spy, Hermes(folder, broker.url) as hermes:
        chat = hermes.install().chat()
        # Hermes loads its tools during the first turn, which is therefore left out.
        take_turn(hermes, chat, spy, "Warm up. @warm", shell("true", reply="Done."))
        with Running("record", SESSION, "--force", url=broker.url) as recorder:
            recorder.wait_for("writing")
            time.sleep(RESTING_SECONDS)
            for prompt, script in TURNS.items():
                take_turn(hermes, chat, spy, prompt, script)
            # A last change, so that the final mood has a length.
            spy.send("cmd/mood", "neutral")
            time.sleep(RESTING_SECONDS)
            recorder.stop()
    print(SESSION.read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
