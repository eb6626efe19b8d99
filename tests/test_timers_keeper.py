"""Timers on a real broker: ringing, several machines, crashes and clocks."""

import json
import signal
import time
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from types import SimpleNamespace

import pytest

from embody_mqtt.bus.timing import STANDARD
from embody_mqtt.conversation.timers import keeper as keeper_module
from embody_mqtt.conversation.timers.book import Now
from embody_mqtt.conversation.timers.keeper import Keeper, read_clocks
from embody_mqtt.conversation.timers.recent import REMEMBERED_SECONDS
from embody_mqtt.engines.tts import fallback
from embody_mqtt.errors import EngineError
from embody_mqtt.node.node import Node
from embody_mqtt.protocol.timers import TimerCommand
from embody_mqtt.voice.speaking import Speaker, ringer
from tests.peers.embody import Serving
from tests.peers.members import QUICK, member
from tests.peers.speaking_house import SECOND, Sink, open_house
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

TONE = round(1.2 * SECOND)


class Bell:
    def __init__(self):
        self.can_ring, self.now, self.ever = True, [], set()

    def ring(self, timers, _on_told):
        self.now = [each.id for each in timers]
        self.ever.update(self.now)


@contextmanager
def machine(broker, room=None, path=None, clocks=read_clocks, timing=QUICK):
    made, bell = member(broker.url, timing=timing), Bell()
    bell.can_ring = bool(room)
    keeper = Keeper(made, path, clocks)
    with made, keeper.attach(room or "none", bell):
        wait_until(lambda: made.is_ready)
        yield SimpleNamespace(member=made, keeper=keeper, bell=bell)
    keeper.flush()


@pytest.fixture
def spy(mosquitto):
    with Spy(mosquitto.port) as client:
        yield client


@pytest.fixture
def house(mosquitto, monkeypatch):
    monkeypatch.setattr(ringer, "GAP_SECONDS", 0.1)
    with open_house(mosquitto, monkeypatch) as house:
        yield house


def start(keeper, id_, seconds=0.01, **fields):
    return keeper.apply(TimerCommand.of({"id": id_, "seconds": seconds, **fields}))[0]


def shows(spy, **states):
    def listed():
        return {each["id"]: each["state"] for each in json.loads(spy.latest("timers") or "[]")}

    wait_until(lambda: spy.latest("timers") and listed() == states, 20, listed)


def finished(spy):
    return [each for each in spy.json("event") if each["event_type"] == "timer_finished"]


def ids(keeper):
    return [each.id for each in keeper.timers()]


def rewrite(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def play_until(room, condition):
    def step():
        room.sink.played = min(room.sink.given, room.sink.played + SECOND // 4)
        return condition()

    wait_until(step)


def test_a_ring_that_has_ended_is_remembered_in_its_room_for_a_while(mosquitto):
    clock = SimpleNamespace(seconds=0)
    with machine(mosquitto, "den", clocks=lambda: Now(clock.seconds, 1.8e9 + clock.seconds)) as one:
        keeper = one.keeper
        for ends_by in ("time", "a new timer"):
            start(keeper, "a", node="den")
            clock.seconds += 1
            one.member.loop.call(keeper._review)
            wait_until(lambda: one.bell.now == ["a"])
            assert not keeper.just_rang("den") and keeper.dismiss("den")
            wait_until(lambda: not one.bell.now)
            assert [each.id for each in keeper.just_rang("den")] == ["a"] and not keeper.just_rang("hall")
            if ends_by == "time":
                clock.seconds += REMEMBERED_SECONDS
            else:
                start(keeper, "b", 600, node="den")
            assert not keeper.just_rang("den")


def test_two_machines_ring_once_in_the_room_that_set_it_or_else_in_another(mosquitto, spy):
    with machine(mosquitto, "den") as one, machine(mosquitto, "hall") as two:
        spy.send("cmd/timer", {"id": "a", "seconds": 0.5, "node": "hall"})
        spy.send("cmd/timer", {"id": "b", "seconds": 0.5, "node": "gone"})
        spy.send("cmd/timer", {"action": "pause", "name": "tea"})
        shows(spy, a="ringing", b="ringing")
        wait_until(lambda: one.bell.now == ["b"] and two.bell.now == ["a"] and len(finished(spy)) == 2)
        spy.send("cmd/stop", {"id": "an-ask"})
        spy.send("cmd/stop", {"node": "den"})
        shows(spy, a="ringing")
        two.bell.can_ring = False
        wait_until(lambda: one.bell.now == ["a"] and not two.bell.now)
        spy.send("nodes/den/cmd/ptt", "start")
        shows(spy)
        assert sorted(each["id"] for each in finished(spy)) == ["a", "b"] and two.bell.ever == {"a"}
        assert [each["error"] for each in spy.json("errors")].count("there is no timer tea") == 1


def test_a_cancelled_timer_does_not_come_back_with_its_machine(mosquitto, spy, tmp_path):
    with machine(mosquitto) as stays:
        with machine(mosquitto, "den", tmp_path / "t.json") as leaves:
            start(leaves.keeper, "a", 600, node="den")
            start(leaves.keeper, "b", 6000)
            wait_until(lambda: ids(stays.keeper) == ["a", "b"])
        spy.send("cmd/timer", {"action": "cancel", "id": "a"})
        shows(spy, b="running")
        rewrite(tmp_path / "t.json", boot="", wall=time.time() - 700)
        spy.forget()
        with machine(mosquitto, "den", tmp_path / "t.json") as back:
            wait_until(lambda: ids(back.keeper) == ["b"])
            assert not back.bell.ever and not finished(spy) and '"a"' not in "".join(spy.all("timers"))


def test_with_the_broker_down_its_own_room_rings_and_another_only_later(mosquitto, monkeypatch):
    with machine(mosquitto, "den") as one, machine(mosquitto, "hall") as two:
        start(one.keeper, "a", 600, node="hall")
        wait_until(lambda: ids(two.keeper) and one.keeper._far_rooms)
        mosquitto.kill()
        wait_until(lambda: not one.member.is_connected and not two.member.is_connected)
        for each in (one, two):
            each.keeper.apply(
                TimerCommand(action="add", seconds=0.3 - each.keeper.left(*each.keeper.timers()))
            )
        wait_until(lambda: two.bell.now == ["a"] and one.keeper.is_ringing("hall"))
        assert not one.bell.ever
        monkeypatch.setattr(keeper_module, "BLIND_STAND_IN_SECONDS", 0)
        wait_until(lambda: one.bell.now == ["a"])
        mosquitto.start()
        wait_until(lambda: len(one.bell.now + two.bell.now) == 1, 20)


def test_a_timer_that_rang_on_two_machines_while_they_were_apart_is_announced_once(mosquitto, monkeypatch):
    monkeypatch.setattr(keeper_module, "BLIND_STAND_IN_SECONDS", 0)
    ahead, written = [0], []

    def clocks():
        return Now(*(each + ahead[0] for each in read_clocks()))

    def note(write, topic, *given, **how):
        written.append(topic)
        write(topic, *given, **how)

    with machine(mosquitto, "den", clocks=clocks) as one, machine(mosquitto, "hall", clocks=clocks) as two:
        for each in (one, two):
            each.member.write = partial(note, each.member.write)
        start(one.keeper, "a", 600, node="hall")
        wait_until(lambda: ids(two.keeper))
        mosquitto.kill()
        wait_until(lambda: not one.member.is_connected and not two.member.is_connected)
        ahead[0] = 600
        wait_until(lambda: one.bell.now == two.bell.now == ["a"], 60)
        mosquitto.start()
        books = one.keeper._book, two.keeper._book
        wait_until(lambda: all(entry.is_announced for book in books for entry in book.entries.values()), 30)
        assert written.count("event") == 1


def test_a_timer_that_ended_while_its_machine_was_frozen_is_announced_afterwards(mosquitto, spy):
    with machine(mosquitto, "den") as one:

        def thaw():
            start(one.keeper, "a", 0.01)
            time.sleep(0.02)
            one.member._lease_ends = 0
            one.keeper._review()

        one.member.loop.call(thaw)
        spy.wait_json("event", event_type="timer_finished", id="a")


def test_no_timer_is_announced_while_a_machine_that_may_come_to_lead_is_joining(mosquitto, spy):
    joining = {"kind": "relay", "rank": 9, "ready": False, "timers": {}}
    with machine(mosquitto, "den", timing=STANDARD) as one:
        spy.send("members/joining", joining)
        wait_until(lambda: "joining" in one.member.roster.live)
        start(one.keeper, "a")
        shows(spy, a="ringing")
        assert not finished(spy)
        spy.send("members/joining", "")
        spy.wait_json("event", event_type="timer_finished", id="a")


def test_a_timer_is_not_announced_again_after_its_announcer_died(mosquitto, spy):
    with machine(mosquitto, "den", timing=STANDARD) as one:
        spy.send("members/other", {"kind": "relay", "rank": 9, "ready": False, "timers": {}})
        wait_until(lambda: "other" in one.member.roster.live)
        start(one.keeper, "a")
        shows(spy, a="ringing")
        spy.send("event", {"event_type": "timer_finished", "id": "a"})
        spy.send("members/other", "")
        spy.send("cmd/timer", {"id": "b", "seconds": 0.01})
        spy.wait_json("event", event_type="timer_finished", id="b")
        assert [each["id"] for each in finished(spy)] == ["a", "b"]


def test_a_report_that_came_late_does_not_leave_a_timer_late(mosquitto, spy):
    entry = {"id": "a", "kind": "timer", "seconds": 600, "due": 600}
    report = {"kind": "relay", "rank": 9, "ready": True, "timers": {"entries": {"k": entry}}}
    with machine(mosquitto, "den") as one:
        for stamp in (0, 100):
            spy.send("members/other", report | {"stamp": stamp})
        wait_until(lambda: [each for each in one.keeper.timers() if one.keeper.left(each) <= 500])


def test_a_clock_jump_moves_the_stated_end_and_not_the_timer(mosquitto, spy):
    jump = [0]
    with machine(mosquitto, clocks=lambda: Now(time.monotonic(), time.time() + jump[0])) as pi:
        timer = start(pi.keeper, "a", 600)
        shows(spy, a="running")
        jump[0] = 86400
        wait_until(lambda: spy.json("timers")[-1][0]["ends"] > timer.ends)
        assert 540 < pi.keeper.left(timer) < 600


def test_a_pi_that_learns_the_time_after_a_power_cut_finds_what_it_missed(mosquitto, spy, tmp_path):
    path, jump = tmp_path / "t.json", [0]
    with machine(mosquitto, path=path) as pi:
        start(pi.keeper, "a", 600)
        start(pi.keeper, "b", 6000)
    rewrite(path, boot="")
    with machine(mosquitto, path=path, clocks=lambda: Now(time.monotonic(), time.time() + jump[0])) as pi:
        jump[0] = 1000
        assert spy.wait_json("event", event_type="timer_finished", id="a")["missed"]
        assert 4900 < pi.keeper.left(pi.keeper.timers()[1]) < 5000


@pytest.mark.slow
def test_timers_outlive_a_kill_on_disk_and_on_another_machine(mosquitto, spy, tmp_path):
    def stored():
        return "".join(each.read_text() for each in (tmp_path / "xdg-state").rglob("*.timers"))

    with Serving("run", "--only", "face", url=mosquitto.url) as first:
        shows(spy)
        # The director is who refuses a payload.
        spy.wait("status", "online")
        spy.send("cmd/timer", "soon")
        assert "such as 90s" in spy.wait_json("errors")["error"]
        spy.send("cmd/timer", {"id": "a", "seconds": "10m", "node": "den"})
        wait_until(lambda: '"id":"a"' in stored())
        shows(spy, a="running")
        (before,) = spy.json("timers")[-1]
        first.stop(signal.SIGKILL)
    spy.send("timers", "[]", retain=True)
    shows(spy)
    with Serving("run", "--only", "face", url=mosquitto.url) as second:
        shows(spy, a="running")
        ends = [datetime.fromisoformat(each["ends"]) for each in (before, *spy.json("timers")[-1])]
        assert abs(ends[1] - ends[0]).total_seconds() < 0.5
        with machine(mosquitto) as other:
            wait_until(lambda: ids(other.keeper) == ["a"])
            second.stop(signal.SIGKILL)
            other.keeper.apply(
                TimerCommand(action="add", seconds=0.5 - other.keeper.left(*other.keeper.timers()))
            )
            # Nothing can sound, and it still shows.
            shows(spy, a="ringing")
            assert spy.wait_json("event", event_type="timer_finished", id="a")["rings_in"] is None
            spy.send("cmd/touch", "nose")
            shows(spy)


def test_it_rings_at_night_in_rounds_and_waits_while_the_room_listens(mosquitto, house):
    with machine(mosquitto) as hub, house.room() as den, hub.keeper.attach(den.node, den.speaker):
        house.spy.send("cmd/sleep", "ON")
        house.spy.wait("sleep", "ON")
        start(hub.keeper, "a", name="pasta")
        wait_until(lambda: den.sink.given == TONE + SECOND)
        play_until(den, lambda: house.said()[:2] == ["Your pasta timer is up."] * 2)
        # As the wake word does.
        den.speaker.interrupt()
        den.speaker.hold(True)
        wait_until(lambda: den.sink.played == den.sink.given)
        time.sleep(0.3)
        assert den.sink.played == den.sink.given and hub.keeper.is_ringing("den")
        den.speaker.hold(False)
        wait_until(lambda: den.sink.given - den.sink.played >= TONE)
        assert hub.keeper.dismiss("den")
        wait_until(lambda: den.sink.played == den.sink.given)
        time.sleep(0.3)
        assert den.sink.played == den.sink.given and not den.done


def test_the_tone_cuts_into_a_reply_which_then_goes_on(mosquitto, house):
    with machine(mosquitto) as hub, house.room() as den, hub.keeper.attach(den.node, den.speaker):
        house.reply("First one. Second one.")
        den.sink.wait_to_hold(2)
        den.sink.played = SECOND // 2
        house.hear("First one.")
        start(hub.keeper, "a", text="Call the vet")
        den.sink.wait_to_hold(1.2 + 2)
        play_until(den, lambda: len(house.said()) >= 4)
        assert house.said()[1:4] == ["First one.", "Second one.", "Reminder: Call the vet"]


def test_the_tone_needs_no_voice(mosquitto, house, monkeypatch):
    def fail(_choice):
        raise EngineError("there is no voice")

    monkeypatch.setattr(fallback, "open_engine", fail)
    node, sink = Node(member(mosquitto.url)), Sink()
    keeper = Keeper(node.member, None)
    with Speaker(node, house.tts, sink) as speaker, node.member, keeper.attach(node, speaker):
        sink.on_change(None)
        start(keeper, "a")
        play_until(SimpleNamespace(sink=sink), lambda: sink.given >= 2 * TONE)
        assert sink.given % TONE == 0 and not house.said()


def test_a_missed_timer_is_told_once(mosquitto, house, tmp_path):
    path = tmp_path / "t.json"
    with machine(mosquitto, path=path) as hub:
        start(hub.keeper, "a", 600, name="pasta")
    rewrite(path, boot="", wall=time.time() - 3600)
    with machine(mosquitto, path=path) as hub, house.room() as den, hub.keeper.attach(den.node, den.speaker):
        play_until(den, lambda: not hub.keeper.timers())
        house.hear("Your pasta timer ran out while I was off.")
    with machine(mosquitto, path=path) as hub:
        assert not hub.keeper.timers() and len(finished(house.spy)) == 1
