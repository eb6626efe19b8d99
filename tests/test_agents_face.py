"""The row of agents in real Chromium, through the real relay and Mosquitto."""

import pytest
from playwright.sync_api import expect

from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server
from tests.peers.browser import chromium, face_in
from tests.peers.members import agent, member

pytestmark = pytest.mark.slow


def test_the_row_says_who_needs_a_person(mosquitto):
    run = member(mosquitto.url, state="working", name="Hermes", config={"face": {"port": 0}})
    with (
        Server(run.config) as server,
        Relay(run, server),
        run,
        chromium() as browser,
        face_in(browser, server.link, reduced_motion="reduce") as face,
    ):
        face.wait(state="working")
        row, chips = face.page.locator("#agents"), face.page.locator("#agents li")
        expect(row).to_be_hidden()
        with agent(mosquitto, name="<b>Claude</b>") as claude:
            expect(chips).to_have_text(["Hermesworking", "<b>Claude</b>idle"])
            claude.call(lambda: claude.questions.notice("Look at the terminal."))
            expect(chips.last).to_have_text("<b>Claude</b>needs you")
            face.page.reload()
            expect(face.page.locator("#question-agent")).to_have_text("From <b>Claude</b>")
        expect(chips).to_have_count(0)
