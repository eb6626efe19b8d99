"""Timers on the LEDs, and the agent's tools for timers and the volume, on real Mosquitto."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from embody_mqtt.agent import readback
from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.node.leds.strip import Strip
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.protocol.timers import TimerCommand
from hermes_plugin.inbox import Inbox
from hermes_plugin.plugin import Plugin
from tests.peers.home_assistant import guarded_broker
from tests.peers.members import member
from tests.peers.pretend_node import PretendNode
from tests.peers.spy import Spy
from tests.peers.strips import Wled
from tests.peers.waiting import wait_until


def test_the_leds_show_what_is_left_and_ring_at_night_with_no_broker(mosquitto, tmp_path):
    with Wled() as wled, Spy(mosquitto.port) as spy:
        leds = {"backend": "wled", "host": "127.0.0.1", "port": wled.port, "count": 10}
        node = Node(
            member(mosquitto.url, sleep_file=tmp_path / "sleep", config={"leds": leds, "node": {"id": "pi"}})
        )
        keeper = Keeper(node.member, None)

        def shows(amber):
            """Until just the first so many pixels are amber. Returns how bright the first is."""

            def look():
                frame = wled.frames[-1] if wled.frames else []
                wanted = [place < amber for place in range(10)]
                return [red > green > blue for red, green, blue in frame] == wanted and frame[0][0]

            return wait_until(look, describe=lambda: wled.frames[-1])

        with Strip(node, SavedSettings(None), keeper), node.member:
            spy.wait("nodes/pi/status", "online")
            keeper.apply(TimerCommand(seconds=3000, name="roast"))
            shows(10)
            keeper.apply(TimerCommand(seconds=4, name="egg"))
            shows(5)
            keeper.apply(TimerCommand(action="cancel", all=True))
            keeper.apply(TimerCommand(at="07:00", name="alarm"))
            wait_until(lambda: wled.frames[-1][0][2] > wled.frames[-1][0][0])
            spy.send("cmd/sleep", "on")
            spy.wait("state", "sleeping")
            keeper.apply(TimerCommand(seconds=3000, name="roast"))
            wait_until(lambda: shows(10) == 31)
            mosquitto.kill()
            wait_until(lambda: node.member.snapshot is None)
            keeper.apply(TimerCommand(seconds=0.1, name="tea"))
            # The ringing swells from the middle, and is brighter than the bar.
            wait_until(
                lambda: any(each[5][0] == 51 and each[5][1] and each[0][0] < 9 for each in wled.frames)
            )
            assert keeper.dismiss(None)
            wait_until(lambda: not any(green for _, green, _ in wled.frames[-1]))


@pytest.fixture
def house(tmp_path):
    """The plugin has the `agent` login of the ACL that we ship."""
    (tmp_path / "broker").mkdir()
    with guarded_broker(tmp_path / "broker") as broker:
        url = broker.url_of("embody")
        (tmp_path / "embody-mqtt").mkdir()
        (tmp_path / "embody-mqtt" / "config.yaml").write_text(f"mqtt: {{url: '{broker.url_of('agent')}'}}")
        inbox = Inbox()
        with (
            PretendNode(url, "desk", loudest=80) as desk,
            PretendNode(url, "hall") as hall,
            closing(Plugin(tmp_path, inbox)) as plugin,
        ):
            inbox.hook("pre_llm_call")(session_id="chat", platform="telegram")
            inbox.hook("pre_llm_call")(session_id="home", platform="embody")

            def tool(name, session="home", /, **arguments):
                return plugin.actions.answer(f"embody_{name}", arguments, session)

            wait_until(lambda: "desk, hall" in tool("volume", percent=5).get("error", ""))
            yield SimpleNamespace(url=url, tool=tool, desk=desk, hall=hall)


def test_the_timer_tools_tell_what_really_happened(house):
    tool = house.tool
    assert "embody run" in tool("timer_set", seconds=60)["error"]
    run = member(house.url)
    keeper = Keeper(run, None)
    with run:
        wait_until(lambda: tool("timer_list") == {"timers": []})
        pasta = tool("timer_set", seconds=600, at="", name="Pasta", room="the hall")["timer"]
        assert (pasta["name"], pasta["room"]) == ("Pasta", "hall") and 500 < pasta["seconds_left"] <= 600
        reminder = tool("timer_set", seconds=0, at="07:30", text="Bins")
        assert reminder["timer"]["kind"] == "reminder" and "T07:30:00" in reminder["timer"]["ends"]
        assert len(tool("timer_list")["timers"]) == len(keeper.timers()) == 2
        for arguments, cause in [
            ({}, "either"),
            ({"at": "2001-01-01T07:00"}, "has passed"),
            ({"seconds": 5, "room": "attic"}, "no connected room"),
            ({"seconds": 5, "room": "all"}, "one room"),
        ]:
            assert cause in tool("timer_set", **arguments)["error"]
        assert "telegram" in tool("timer_set", "chat", seconds=5)["error"]
        assert "no timer rice" in tool("timer_cancel", name="rice")["error"]
        assert "error" in tool("timer_cancel") and len(keeper.timers()) == 2
        assert [each["id"] for each in tool("timer_cancel", name="pasta")["cancelled"]] == [pasta["id"]]
        assert len(tool("timer_cancel", all=True)["cancelled"]) == 1 and not keeper.timers()
    wait_until(lambda: "embody run" in tool("timer_list").get("error", ""))


def test_the_volume_tool_reads_back_and_leaves_the_microphone_alone(house, monkeypatch):
    tool = house.tool
    assert tool("volume", percent=95, room="desk", mute=False) == {"room": "desk", "ok": True, "percent": 80}
    assert [each["percent"] for each in tool("volume", percent=0, room="all")["rooms"]] == [0, 0]
    assert "100" in tool("volume", percent=140, room="hall")["error"] and "error" in tool(
        "volume", room="hall"
    )
    house.hall.loudest = 0
    monkeypatch.setattr(readback, "PATIENCE_SECONDS", 0.2)
    stuck = tool("volume", percent=50, room="hall")
    assert "did not confirm" in stuck["error"] and stuck["percent"] == 0
    assert {each.name for each in house.desk.commands + house.hall.commands} == {"volume"}
