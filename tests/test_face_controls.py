"""The panel, Stop, questions and the token, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.peers import face_house
from tests.peers.face_house import APPROVAL, MARKUP, TOKEN
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_controls")]
house, home = face_house.house, face_house.home


def test_the_panel_shows_real_values_and_only_what_a_node_offers(home):
    face = home.face("node=desk")
    page = face.page
    face.button("Controls").click()
    expect(page.get_by_role("slider")).to_have_count(0)
    expect(face.button("Power off")).to_be_hidden()

    desk, hall = home.node(loudest=100), home.node(node="hall", abilities=("brightness",))
    volume = page.get_by_role("slider", name="Volume")
    expect(volume).to_have_value("60")
    volume.fill("140")
    expect(volume).to_have_value("100")
    assert desk.got("volume")[-1].value == 140
    desk.set(mic_gain=35)
    expect(page.locator("#mic_gain-value")).to_have_text("35%")
    for name in ("Mute mic", "Night mode"):
        face.button(name).click()
        expect(face.button(name)).to_have_attribute("aria-pressed", "true")
    assert desk.settings["mute"] and wait_until(lambda: home.spy.all("cmd/sleep"))

    face.button("Power off").click()
    page.keyboard.press("Enter")
    expect(page.locator("#confirm")).to_be_hidden()
    face.button("Power off").click()
    assert not desk.got("power")
    page.locator("#confirm-yes").click()
    wait_until(lambda: len(desk.got("power")) == 1)

    page.get_by_label("Device").select_option("hall")
    page.wait_for_url(re.compile("node=hall"))
    face.button("Controls").click()
    expect(page.get_by_role("slider")).to_have_count(1)
    page.get_by_role("slider", name="Brightness").press("ArrowLeft")
    wait_until(lambda: hall.settings["brightness"] == 79)
    assert not desk.got("brightness")


def test_every_way_of_letting_go_ends_the_recording(home):
    node, face = home.node(), home.face()
    page = face.page

    def listening(wanted):
        expect(page.locator("#talk")).to_have_attribute("data-listening", wanted)

    face.button("Hold to talk").hover()
    page.mouse.down()
    wait_until(lambda: len(node.got("ptt")) >= 2)
    assert {(each.action, each.ttl) for each in node.got("ptt")} == {("start", 3)}
    page.mouse.move(5, 5)
    page.mouse.up()
    listening("false")

    for let_go in (
        lambda: page.keyboard.up("Space"),
        lambda: page.dispatch_event("#talk", "pointercancel"),
        lambda: page.evaluate("dispatchEvent(new Event('blur'))"),
    ):
        page.keyboard.down("Space")
        listening("true")
        let_go()
        listening("false")
        page.keyboard.up("Space")

    page.keyboard.down("Space")
    listening("true")
    page.goto("about:blank")
    wait_until(lambda: not node.settings["listening"])


def test_a_question_is_answered_only_on_purpose(home):
    face, spy = home.face(), home.spy
    page = face.page
    face.button("Controls").click()
    home.pose(**APPROVAL, expires_in=290)
    expect(page.locator("#countdown")).to_contain_text("4:")
    expect(page.locator("#announcer")).to_contain_text("rm -r build")
    expect(face.button("Approve")).to_be_enabled()
    face.button("Approve").hover()
    page.mouse.down()
    home.pose(**APPROVAL | {"id": "q2", "text": "rm \u202eetc"})
    expect(page.locator("#question-text")).to_have_text("rm \\u{202e}etc")
    expect(face.button("Approve")).to_be_enabled()
    page.mouse.up()
    face.button("Deny").click()
    spy.wait_json("cmd/answer", id="q2", choice="deny")
    assert len(spy.all("cmd/answer")) == 1

    home.pose(**APPROVAL | {"id": "q3", "text": "echo\n" * 80})
    expect(page.locator("#question-text")).to_contain_text("echo")
    expect(face.button("Approve")).not_to_be_in_viewport()
    face.button("Approve").click()
    spy.wait_json("cmd/answer", id="q3", choice="approve")

    home.pose(id="q4", kind="choice", text=MARKUP, choices=("Tea", MARKUP), answerable=True)
    face.button(MARKUP).click()
    spy.wait_json("cmd/answer", id="q4", choice=MARKUP)
    home.pose(id="q5", kind="choice", text="Which?", answerable=True)
    expect(page.locator("#question-text")).to_have_text("Which?")
    page.get_by_label("Your own answer").fill("Cocoa")
    face.button("Send answer").click()
    spy.wait_json("cmd/answer", id="q5", text="Cocoa")

    home.pose(**APPROVAL | {"id": "q6", "answerable": False})
    expect(page.locator("#question")).to_contain_text("Answer where the agent asked")
    expect(page.locator("#question").get_by_role("button")).to_have_count(0)


def test_a_command_that_is_partly_hidden_can_only_be_denied(home):
    face = home.face()
    home.agent.update(question_ask="from-the-kitchen")
    home.pose(id="q1", kind="notice", text="rm -rf sk-***", choices=("deny",))
    expect(face.page.locator("#question")).to_contain_text("To approve it, use the agent's own terminal")
    face.button("Stop").click()
    home.spy.wait_json("cmd/stop", id="from-the-kitchen")
    face.button("Deny").click()
    assert wait_until(lambda: home.spy.all("cmd/answer"))
    expect(face.button("Approve")).to_have_count(0)


def test_pairing_lasts_with_no_cookie_and_a_hidden_page_rests(home, house):
    face = home.face(token="wrong")
    page = face.page
    expect(page.get_by_text("That token is wrong")).to_be_visible()
    page.get_by_label("Token").fill(TOKEN)
    face.button("Pair").click()
    face.wait(state="idle")
    assert "token" not in page.url and not page.context.cookies()
    page.goto(f"{house.run.address}/?token=mistyped")
    expect(page.get_by_text("needs its token")).to_be_visible()
    page.goto(house.run.address)
    face.wait(state="idle")

    face.set_hidden(True)
    expect(page.locator("#open-panel")).to_be_hidden()
    home.agent.update(state="thinking")
    face.set_hidden(False)
    face.wait(state="thinking")


def test_blocked_storage_leaves_the_token_in_the_address_and_the_screen_stays_awake(home):
    face = home.face(
        script="""
        Object.defineProperty(window, "localStorage", {get() { throw new DOMException("blocked"); }});
        navigator.wakeLock.request = async (kind) => { window.awake = kind; };
        """
    )
    assert TOKEN in face.page.url
    assert face.page.evaluate("awake") == "screen"


def test_a_face_shows_its_own_microphones_trouble_and_stops_only_its_own_room(home):
    home.node(), home.node(node="hall")
    face = home.face()
    expect(face.page.locator("#talk")).to_be_visible()
    face.button("Controls").click()
    expect(face.page.locator("option")).to_have_count(2)
    face.page.locator("#panel-stop").click()
    assert home.spy.wait_json("cmd/stop")["node"] == "desk"
    face.page.keyboard.press("Escape")
    expect(face.page.locator("#panel-stop")).to_be_hidden()
    for node in ("hall", "desk"):
        home.spy.send(
            "errors", {"topic": f"embody/assistant/nodes/{node}/cmd/ptt", "error": f"{node} is deaf"}
        )
    expect(face.page.get_by_text("desk is deaf").first).to_be_visible()
    expect(face.page.get_by_text("hall is deaf")).to_have_count(0)


def swipe(face, x, y, across=0, down=0):
    """A real finger, which the browser may take for a scroll."""
    session = face.page.context.new_cdp_session(face.page)
    for step in range(9):
        point = {"x": x + across * step / 8, "y": y + down * step / 8}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize(("width", "height"), [(390, 720), (800, 480)])
def test_a_finger_that_scrolls_leaves_a_slider_alone(home, width, height):
    desk, face = home.node(), home.face("node=desk", width=width, height=height, has_touch=True)
    face.button("Controls").tap()
    volume = face.page.get_by_role("slider", name="Volume")
    expect(volume).to_have_value("60")

    def spot(share):
        volume.scroll_into_view_if_needed()
        box = volume.bounding_box()
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    swipe(face, *spot(0.93), across=-6, down=-70)
    swipe(face, *spot(0.4), across=20, down=70)
    expect(volume).to_have_value("60")
    swipe(face, *spot(0.4), across=-60, down=4)
    wait_until(lambda: desk.settings["volume"] < 50)
    assert all(each.value <= 60 for each in desk.got("volume"))
    face.page.touchscreen.tap(*spot(0.8))
    wait_until(lambda: desk.settings["volume"] > 110)


def test_stop_says_what_it_cannot_reach(home):
    face = home.face()
    toast = face.page.locator("#toast")
    face.button("Controls").click()
    face.page.locator("#panel-stop").click()
    expect(toast).to_have_text("There is nothing to stop.")
    face.page.keyboard.press("Escape")
    home.agent.update(state="working", unasked=("telegram",))
    face.button("Stop").click()
    expect(toast).to_contain_text("asked in Telegram")


def test_a_missing_device_and_a_muted_one_are_named(home):
    home.node()
    face = home.face("node=hall")
    trouble = face.page.locator("#words > .trouble")
    expect(trouble).to_have_text("No device called “hall” is connected. Connected now: desk.")
    hall = home.node(node="hall")
    expect(trouble).to_be_hidden()
    hall.member.update(system_muted=("speaker", "microphone"))
    expect(trouble).to_contain_text("The system has muted the speaker and the microphone.")
    face.button("Hold to talk").click()
    expect(face.page.locator("#toast")).to_contain_text("muted the microphone")
    assert not hall.got("ptt")
    hall.member.update(system_muted=())
    expect(trouble).to_be_hidden()
