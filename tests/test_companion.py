"""The M5StickC's firmware: generated for each board, and run on this PC against the real director."""

import json
import shutil
import signal
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.protocol.report import Rank
from embody_mqtt.protocol.vocabulary import Expression
from tests.peers.home_assistant import PASSWORD, guarded_broker
from tests.peers.members import QUICK, agent, member, member_process
from tests.peers.spy import Spy
from tests.peers.stick import ROOT, SCREENS, Stick, build, esphome
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("companion"), pytest.mark.timeout(500)]

IDLE, LOST, QUESTION = "5f9dff", "606060", "ffb040"
RINGING = "ff8860"
STATES = {
    "listening": "00ddff",
    "speaking": "00c853",
    "waiting": "ff6d00",
    "working": "a040ff",
    "thinking": "ffb000",
    "error": "ff1744",
    "sleeping": "6050c0",
}


@pytest.mark.parametrize("board", ["stickc", "stickc-plus", "stickc-plus2"])
def test_the_users_file_generates_code_for_each_board(tmp_path, board):
    shutil.copytree(ROOT / "companion", tmp_path, dirs_exist_ok=True)
    own = tmp_path / "my-stick.yaml"
    own.write_text(own.read_text().replace("embody/stickc-plus2", f"embody/{board}"))
    secrets = ("wifi_ssid", "wifi_password", "mqtt_broker", "companion_password", "ota_password")
    (tmp_path / "secrets.yaml").write_text("".join(f"{name}: example-value\n" for name in secrets))
    esphome(tmp_path, "compile", "--only-generate", own.name)
    code = next(tmp_path.rglob("src/main.cpp")).read_text()
    assert all(
        f"bus->{call}" in code
        for call in ("set_reboot_timeout(0)", "disable_log_message", "disable_birth_message")
    )


@pytest.fixture(scope="module", params=SCREENS)
def program(request):
    return build(request.param)


@pytest.fixture
def desk(program, tmp_path):
    with (
        guarded_broker(tmp_path) as broker,
        Spy(broker.port, login=("embody", PASSWORD)) as spy,
        Stick(program, broker.port) as stick,
    ):
        yield SimpleNamespace(broker=broker, spy=spy, stick=stick)


@pytest.fixture
def live(desk):
    with agent(SimpleNamespace(url=desk.broker.url_of("agent")), timing=QUICK) as desk.agent:
        desk.stick.wait_colour(IDLE)
        yield desk


def test_it_mirrors_each_state_mood_and_expression_and_dims_at_rest(live):
    spy, stick = live.spy, live.stick
    live.agent.member.update(state=None)
    stick.wait_colour("78909c")
    for state, colour in STATES.items():
        spy.send("cmd/state", {"state": state, "label": "검색 중 😀 café " + "long " * 20})
        stick.wait_colour(colour)
    spy.send("cmd/state", "idle")
    spy.send("cmd/mood", {"mood": "loving", "ttl": 600})
    stick.wait_colour("ff2d78")
    assert all(f'{{"{name}", ' in (ROOT / "companion/embody/face.h").read_text() for name in Expression)
    spy.send("cmd/expression", "angry")
    stick.wait_colour("8a1530")
    wait_until(lambda: stick.told[-1] == "backlight 0.25")
    spy.send("cmd/sleep", "ON")
    wait_until(lambda: stick.told[-1] == "backlight 0.05")


def test_its_buttons_poke_talk_and_stop(live):
    spy, stick = live.spy, live.stick
    stick.press("a")
    spy.wait_json("event", event_type="touched")
    stick.down("a")
    wait_until(lambda: len(spy.all("nodes/desk/cmd/ptt")) > 1)
    stick.up("a")
    spy.wait("nodes/desk/cmd/ptt", "stop")
    stick.press("b")
    spy.wait("cmd/stop", "stop")
    assert '"ttl": 3' in spy.all("nodes/desk/cmd/ptt")[0] and not [
        each for each in spy.retained() if "cmd/" in each
    ]


def test_only_a_deliberate_hold_approves_what_is_shown_whole(live):
    stick, given = live.stick, []

    def ask(command):
        live.agent.call(
            lambda: live.agent.questions.approval(command, lambda choice: given.append((command, choice)), 60)
        )
        stick.wait_colour(QUESTION)
        time.sleep(0.7)

    def deny():
        stick.press("b")
        stick.wait_colour(IDLE)

    stick.down("a")
    time.sleep(0.1)
    ask("rm early")
    time.sleep(1)
    stick.up("a")
    time.sleep(0.2)
    stick.press("a", 0.3)
    deny()
    for unreadable in ("rm " + "W" * 170, "rm 사진"):
        ask(unreadable)
        stick.press("a", 1.6)
        deny()
    ask("rm -rf build")
    stick.down("a")
    wait_until(lambda: len(given) == 4)
    assert [choice for _, choice in given] == ["deny", "deny", "deny", "approve"] and given[3][
        0
    ] == "rm -rf build"
    assert stick.told.count("chirp") == 4


def test_it_counts_down_with_no_clock_of_its_own_and_a_button_ends_the_ringing(live):
    spy, stick = live.spy, live.stick

    def show(**timer):
        spy.send("timers", json.dumps([{"id": "t", "kind": "timer", "name": 'a "b" }', **timer}]))

    def figures():
        picture = stick.picture()
        corner = picture.crop((0, picture.height * 6 // 7, picture.width // 5, picture.height))
        return corner.tobytes()

    def at(epoch):
        return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="milliseconds")

    # The first list may be old, so the stick shows dashes. A timer that it sees start tells it the time.
    without = figures()
    show(state="running", ends=at(2e9), seconds=600)
    dashes = wait_until(lambda: (now := figures()) != without and now)
    show(id="u", state="running", ends=at(2e9), seconds=600)
    wait_until(lambda: figures() != dashes)
    learned = figures()
    wait_until(lambda: figures() != learned)
    # By a true clock, that list has outlived its writer.
    stick.set_clock(2e9 + 60)
    wait_until(lambda: figures() == without)

    run = member(live.broker.url_of("embody"))
    keeper = Keeper(run, None)
    with run:
        spy.wait("timers", "[]")
        spy.send("cmd/sleep", "ON")
        for button in "ab":
            spy.send("cmd/timer", "0.1")
            stick.wait_colour(RINGING)
            assert [each for each in stick.told if "backlight" in each][-1] == "backlight 1.00"
            stick.press(button)
            wait_until(lambda: not keeper.timers())
            stick.wait_colour(STATES["sleeping"])
    assert stick.told.count("chirp") == 2 and not spy.all("cmd/stop")


def test_it_shows_the_lost_look_and_finds_its_way_back(desk):
    stick = desk.stick
    stick.wait_colour(LOST)
    with member_process(desk.broker.url_of("agent"), Rank.RUN, "idle") as director:
        for harm, heal in (
            (desk.broker.kill, desk.broker.start),
            (lambda: director.send_signal(signal.SIGSTOP), lambda: director.send_signal(signal.SIGCONT)),
        ):
            stick.wait_colour(IDLE)
            harm()
            stick.wait_colour(LOST)
            heal()
        stick.wait_colour(IDLE)
    stick.wait_colour(LOST, timeout=3)
