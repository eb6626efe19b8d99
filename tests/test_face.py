"""The face in real Chromium, through the real `embody run`."""

import signal

import pytest

from embody_mqtt.protocol.messages import Question
from embody_mqtt.protocol.report import Rank
from tests.peers.browser import open_face
from tests.peers.embody import Serving, embody
from tests.peers.hermes import Hermes
from tests.peers.members import member
from tests.peers.scripted_model import shell
from tests.peers.spy import Spy

pytestmark = pytest.mark.slow


def test_the_face_follows_a_real_hermes_turn(mosquitto, tmp_path):
    with (
        Hermes(tmp_path, mosquitto.url) as hermes,
        Serving(url=mosquitto.url) as run,
        open_face(run.address) as face,
    ):
        face.wait(state="away")
        assert "embody install hermes" in face.text()
        installed = embody("install", "hermes", "--home", hermes.home, "--mqtt-url", mosquitto.url)
        assert installed.returncode == 0, installed

        hermes.model.scripts["job"] = shell("sleep 1", reply="Thank you, I am so glad that it worked! 😊")
        chat = hermes.chat()
        with hermes.model.hold("@job", after_tools=False) as hold:
            chat.type("go @job")
            hold.wait()
            face.wait(state="thinking")
        chat.wait_for("so glad")
        face.wait(state="idle", wordmark="Assistant")
        looks = face.looks()
        assert any(look["state"] == "working" and look["wordmark"] != "Assistant" for look in looks), looks
        assert any(look["mood"] == "happy" for look in looks), looks

        chat.stop()
        face.wait(state="away")


def test_text_stays_text_and_the_face_never_shows_a_stale_state(mosquitto):
    label = "<img src=x onerror=alert(1)> & <b>검색</b>"
    with Serving(url=mosquitto.url) as run, open_face(run.address) as face:
        face.wait(state="away")
        with Spy(mosquitto.port) as spy:
            spy.send("cmd/state", {"state": "working", "tool": "x", "label": label, "ttl": 600})
        face.wait(state="working", wordmark=label)
        assert face.page.locator("img, b").count() == 0 and "demo" not in face.text()

        question = Question(id="q", kind="approval", text="rm -r build", answerable=True)
        with member(mosquitto.url, rank=Rank.NEVER, state="waiting", question=question):
            face.button("Deny").wait_for()
            assert face.button("Approve").count() == 0, "this screen has no token"
        face.wait(state="working")

        run.process.send_signal(signal.SIGSTOP)
        face.wait(state="lost")
        assert label not in face.text()
        run.process.send_signal(signal.SIGCONT)
        face.wait(state="working")

        mosquitto.kill()
        face.wait(state="lost")
        assert run.stop() == 0
        mosquitto.start()
        with Serving("demo", url=mosquitto.url, port=run.port):
            face.page.locator("#demo").wait_for()
        assert all(url.startswith(run.address) for url in face.requests)
