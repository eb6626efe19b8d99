"""Timers in real Chromium, through the real relay, keeper and Mosquitto."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.protocol.timers import TimerCommand
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server
from tests.peers.browser import chromium, face_in
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_timers")]

WRONG_CLOCK = "const now = Date.now; Date.now = () => now() - 9e9;"


@pytest.fixture
def house(mosquitto):
    run = member(mosquitto.url, state="idle", config={"face": {"port": 0}})
    keeper = Keeper(run, None)
    with Server(run.config) as server, Relay(run, server, keeper=keeper), run, Spy(mosquitto.port) as spy:
        yield SimpleNamespace(keeper=keeper, spy=spy, address=server.link)


def seconds_of(clock):
    minutes, seconds = clock.inner_text().split(":")
    return 60 * int(minutes) + int(seconds)


def test_timers_count_down_and_a_touch_ends_the_ringing_with_no_broker(house, mosquitto):
    keeper, spy = house.keeper, house.spy
    with (
        chromium() as browser,
        face_in(browser, house.address, script=WRONG_CLOCK, reduced_motion="reduce") as face,
    ):
        face.wait(state="idle")
        timers, rows = face.page.locator("#timers"), face.page.locator("#timers li")
        expect(timers).to_be_hidden()
        spy.send("cmd/timer", {"seconds": 600, "name": "<b>pasta</b>"})
        spy.send("cmd/timer", {"seconds": 5400, "name": "roast"})
        spy.send("cmd/timer", {"action": "pause", "name": "roast"})
        expect(rows).to_have_text([re.compile("<b>pasta</b>"), re.compile(r"1:(30|29):\d\dpausedroast")])
        clock = rows.first.locator(".clock")
        wait_until(lambda: seconds_of(clock) < 598)
        face.page.reload()
        most = keeper.left(keeper.timers()[0]) + 1
        face.wait(state="idle")
        wait_until(lambda: keeper.left(keeper.timers()[0]) - 1 <= seconds_of(clock) <= most)

        spy.send("cmd/sleep", "on")
        face.wait(state="sleeping")
        expect(clock).to_be_visible()
        mosquitto.kill()
        face.wait(state="lost")
        keeper.apply(TimerCommand(seconds=0.1, name="tea"))
        expect(rows.first).to_have_attribute("data-timer", "ringing")
        expect(face.page.locator("#announcer")).to_contain_text("tea: ringing")
        with face_in(browser, house.address.split("?")[0] + "?view=1", reduced_motion="reduce") as watcher:
            watcher.page.locator("[data-timer=ringing]").click()
            assert not any("control/" in each for each in watcher.requests)
        face.page.mouse.click(700, 300)
        expect(rows).to_have_count(2)
        assert not keeper.is_ringing(None)
        expect(face.page.locator("#toast")).to_be_hidden()
        keeper.apply(TimerCommand(action="cancel", all=True))
        expect(timers).to_be_hidden()
