"""The page's controls and cards in real Chromium, through one real relay and Mosquitto.

The node is a stand-in, and a Spy plays the agent that answers.
"""

import base64
import re
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from embody_mqtt.protocol.messages import Question
from embody_mqtt.protocol.report import Rank
from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.pretend_node import PretendNode
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_page")]

ROOT = Path(__file__).parent.parent
TOKEN = "a-long-enough-token"
MARKUP = "<img src=x onerror=alert(1)> & <b>검색</b>"
APPROVAL = {"id": "q1", "kind": "approval", "text": "rm -r build", "answerable": True}

# Stands in for a loudspeaker: Chromium on a server has no voices.
NOTE_SPEECH = """
window.spoken = [];
speechSynthesis.speak = (words) => { spoken.push(words); words.dispatchEvent(new Event("start")); };
speechSynthesis.cancel = () => { spoken.length = 0; };
"""
MOUTH = "Number(document.querySelector('svg.rig').dataset.mouthOpen)"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    config = folder / "config.yaml"
    config.write_text(f"face: {{token: {TOKEN}}}")
    env = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with (
        Broker.mosquitto(folder) as broker,
        Serving("run", "--config", config, url=broker.url, env=env) as run,
        chromium() as browser,
    ):
        yield SimpleNamespace(broker=broker, run=run, browser=browser)


@pytest.fixture
def home(house):
    """The house, with an idle agent, and ways to add what a test needs."""
    url = house.broker.url
    with ExitStack() as stack:
        enter = stack.enter_context
        spy = enter(Spy(house.broker.port))
        agent = enter(member(url, rank=Rank.NEVER, state="idle", abilities=("ask",)))

        def face(query="", token=TOKEN, **options):
            # Less motion leaves the cores to the tests.
            options = {"reduced_motion": "reduce", **options}
            opened = enter(face_in(house.browser, f"{house.run.address}/?token={token}&{query}", **options))
            if token == TOKEN:
                opened.wait(state="idle")
            return opened

        def pose(**question):
            agent.update(state="waiting", question=Question(**question))

        yield SimpleNamespace(
            spy=spy, agent=agent, face=face, pose=pose, node=lambda **given: enter(PretendNode(url, **given))
        )
        spy.send("cmd/show", {"hide": True})
        spy.send("cmd/sleep", "OFF")


def until(face, condition):
    """Playwright's strings are evaluated, which the page's policy forbids in `wait_for_function`."""
    wait_until(lambda: face.page.evaluate(condition), 30, lambda: condition)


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


def test_the_meter_the_mouth_and_the_captions_follow_the_node(home):
    node, face = home.node(), home.face("captions=1")
    page = face.page
    expect(face.button("Hold to talk")).to_be_visible()
    for leaf in ("heard", "said"):
        node.tell(leaf, text=f"{leaf} {MARKUP}")
        expect(page.locator("#caption")).to_have_text(f"{leaf} {MARKUP}")
    node.tell("level", mouth=[0.9] * 300, step=0.2)
    until(face, f"{MOUTH} > 0.3")
    node.tell("level", stop=True)
    until(face, f"{MOUTH} < 0.05")

    assert not node.got("watch")
    face.button("Controls").click()
    wait_until(lambda: node.got("watch"))

    def lights(rms, peak, colours):
        node.tell("level", rms=rms, peak=peak)
        lit = page.eval_on_selector_all("#meter .lit", "all => all.map(each => each.classList[0])")
        return set(lit) == colours

    wait_until(lambda: lights(0.02, 0.05, {"green"}))
    expect(page.locator("#clip")).to_be_disabled()
    wait_until(lambda: lights(0.7, 1, {"green", "amber", "red"}))
    expect(page.locator("#meter .lit")).to_have_count(0)
    page.locator("#clip:enabled").click()
    expect(page.locator("#clip")).to_be_disabled()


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


def test_an_ask_streams_its_answer_or_says_what_went_wrong(home):
    node, face, spy = home.node(), home.face(), home.spy
    page, box = face.page, face.page.get_by_label("Ask", exact=True)
    face.button("Controls").click()

    def ask(text):
        box.clear()
        box.press_sequentially(text)
        box.press("Enter")
        return spy.wait_json("cmd/ask", text=text)["id"]

    first = ask("a b")
    spy.send("reply", {"id": "another", "seq": 1, "text": "not ours"})
    spy.send("reply", {"id": first, "seq": 1, "text": "See "})
    expect(page.locator("#answer")).to_have_text("See")
    spy.send("reply", {"id": first, "seq": 2, "text": MARKUP, "final": True})
    expect(page.locator("#answer")).to_have_text(f"See {MARKUP}")
    assert not node.got("ptt")

    spy.send("reply", {"id": ask("two"), "final": True, "error": "the model is down"})
    expect(page.locator("#ask-error")).to_have_text("the model is down")
    expect(box).to_have_value("two")
    spy.send("reply", {"id": ask("gap"), "seq": 2, "text": "the second half", "final": True})
    expect(page.locator("#ask-error")).to_contain_text("Part of the answer was lost")
    ask("three")
    page.locator("#panel-stop").click()
    wait_until(lambda: spy.all("cmd/stop"))
    expect(page.locator("#ask-error")).to_contain_text("No agent")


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


def test_the_stage_loads_nothing_and_gives_way_to_a_question(home, house):
    face, spy = home.face(), home.spy
    page, stage = face.page, face.page.locator("#stage")
    spy.send("cmd/show", {"title": MARKUP, "content": MARKUP})
    expect(page.locator("#stage-body")).to_have_text(MARKUP)
    markdown = f"**bold** {MARKUP} ![a]({house.run.address}/remote.png) <button>Approve</button>"
    spy.send("cmd/show", {"content": markdown, "format": "markdown"})
    expect(stage.locator("strong")).to_have_text("bold")
    assert page.locator("#stage-body :is(img, b, button)").count() == 0
    assert not any("remote.png" in url for url in face.requests)
    image = base64.b64encode((ROOT / "face/icon.svg").read_bytes()).decode()
    spy.send("cmd/show", {"content": f"data:image/svg+xml;base64,{image}", "format": "image"})
    until(face, "document.querySelector('#stage img')?.naturalWidth > 0")

    home.pose(**APPROVAL)
    expect(stage).to_be_hidden()
    for width, height in ((390, 844), (1920, 1080), (800, 480)):
        page.set_viewport_size({"width": width, "height": height})
        expect(face.button("Approve")).to_be_in_viewport(ratio=1)
    home.agent.update(state="idle", question=None)
    face.button("Close the stage").click()
    spy.wait_json("cmd/show", hide=True)
    expect(stage).to_be_hidden()


def test_a_touch_reaches_the_broker_and_other_faces(home):
    face, spy = home.face(), home.spy
    # The reaction is short, so a poll could miss it.
    face.page.locator("svg.rig").evaluate(
        """rig => new MutationObserver(() => window.felt ||= rig.dataset.touch)
            .observe(rig, {attributes: true})"""
    )
    spy.send("cmd/touch", "forehead")
    until(face, "window.felt === 'forehead'")
    spy.wait_json("event", zone="forehead")
    spy.forget()
    face.page.mouse.click(400, 220)
    zone = wait_until(lambda: spy.json("cmd/touch"))[0]["zone"]
    assert zone != "double_tap"
    spy.wait_json("event", event_type="touched", zone=zone)
    # A loaded machine may stretch one double click past the limit.
    wait_until(lambda: face.page.mouse.dblclick(400, 220) or "double_tap" in str(spy.all("cmd/touch")), 30)


def test_a_command_that_is_partly_hidden_can_only_be_denied(home):
    face = home.face()
    home.pose(id="q1", kind="notice", text="rm -rf sk-***", choices=("deny",))
    face.button("Deny").click()
    assert wait_until(lambda: home.spy.all("cmd/answer"))
    expect(face.button("Approve")).to_have_count(0)


def test_a_view_only_face_shows_everything_and_sends_nothing(home):
    home.node()
    face = home.face("view=1&speak=1")
    face.page.mouse.click(400, 220)
    face.page.keyboard.press("Space")
    home.pose(**APPROVAL)
    expect(face.page.locator("#question")).to_contain_text("rm -r build")
    expect(face.page.get_by_role("button")).to_have_count(0)
    assert not any("/control/" in url or ("/events" in url and "speak=1" in url) for url in face.requests)


def test_pairing_lasts_with_no_cookie_and_a_hidden_page_rests(home, house):
    face = home.face(token="wrong")
    page = face.page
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


def test_the_browser_speaks_once_asked_to(home):
    face, spy = home.face(script=NOTE_SPEECH), home.spy
    face.button("Controls").click()
    with face.page.expect_response(re.compile("events.*speak=1")):
        face.button("Speak here").click()
    spy.send("reply", {"id": "r1", "seq": 1, "text": "Good **morning**.", "final": True})
    until(face, "spoken[0]?.text === 'Good morning.'")
    until(face, f"{MOUTH} > 0.2")
    face.page.locator("#panel-stop").click()
    until(face, f"spoken.length === 0 && {MOUTH} < 0.05")


def test_previews_need_only_a_file_server_and_work_under_a_path(house):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=ROOT)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        link = f"http://127.0.0.1:{server.server_port}/face/"
        try:
            with face_in(house.browser, f"{link}?state=speaking&expression=goofy&t=1.5") as face:
                face.wait(state="speaking", expression="goofy")
                face.page.goto(f"{link}?mood=loving&t=1")
                face.wait(mood="loving", expression="loving")
                face.page.goto(f"{link}?theme=minnie")
                face.wait(state="idle")
                assert "preview" in face.text()
                assert all(url.startswith(link) for url in face.requests)
        finally:
            server.shutdown()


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
