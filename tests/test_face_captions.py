"""Captions, the browser's voice and the character's looks, in real Chromium."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from embody_mqtt.protocol.report import Rank
from tests.peers import face_house
from tests.peers.face_house import MARKUP, TOKEN, until
from tests.peers.members import member
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_captions")]
house, home = face_house.house, face_house.home

# Stands in for a loudspeaker: Chromium on a server has no voices.
NOTE_SPEECH = """
window.spoken = [];
speechSynthesis.speak = (words) => { spoken.push(words); words.dispatchEvent(new Event("start")); };
speechSynthesis.cancel = () => { spoken.length = 0; };
"""
# Here the test says when each sentence starts, how far it has come, and when it ends.
STEER_SPEECH = """
window.spoken = [];
speechSynthesis.getVoices = () => [{}];
speechSynthesis.speak = (words) => spoken.push(words);
window.tell = (at, name, more) => spoken[at].dispatchEvent(Object.assign(new Event(name), more));
"""
NOTE_CAPTIONS = """
window.captions = [];
new MutationObserver(() => {
    const text = document.getElementById("caption")?.textContent;
    if (text && text !== captions.at(-1)) captions.push(text);
}).observe(document, {subtree: true, childList: true});
"""
LONG = (
    "The forecast for tomorrow promises a bright morning over the whole valley, followed by scattered "
    "showers after lunch, a stiff breeze from the west towards evening, and a clear night with some frost."
)
PHONE = {"width": 390, "height": 720, "has_touch": True}
MOUTH = "Number(document.querySelector('svg.rig').dataset.mouthOpen)"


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


def test_the_browser_speaks_once_asked_to(home):
    face, spy = home.face(script=NOTE_SPEECH), home.spy
    face.button("Controls").click()
    with face.page.expect_response(re.compile("events.*speak=1")):
        face.button("Speak here").click()
    spy.send("reply", {"id": "r1", "seq": 1, "text": "Good **morning**.", "final": True})
    until(face, "spoken[0]?.text === 'Good morning.' && spoken[0].lang === 'en'")
    until(face, f"{MOUTH} > 0.2")
    face.page.locator("#panel-stop").click()
    until(face, f"spoken.length === 0 && {MOUTH} < 0.05")


def test_a_nodes_voice_turns_the_pages_and_no_word_is_skipped(home):
    node, face = home.node(), home.face("captions=1", script=NOTE_CAPTIONS, **PHONE)
    page, caption = face.page, face.page.locator("#caption")
    expect(face.button("Hold to talk")).to_be_visible()
    page.clock.install(time=0)
    page.clock.pause_at(1000)

    def tell(leaf, **fields):
        node.tell(leaf, **fields)
        # What follows it on the stream shows that it has arrived.
        node.tell("level", rms=0.1)
        wait_until(lambda: page.evaluate("marks.pop()"), 30)

    page.evaluate(
        "import('./ui/relay.js').then(r => { window.marks = []; r.on('input', () => marks.push(1)) })"
    )
    # A voice three times as fast as a reader, which stalls after a second.
    tell("said", text=LONG)
    tell("level", mouth=[0.5] * 50, left=4)
    page.clock.run_for(3000)
    assert caption.inner_text().startswith("The forecast")
    tell("level", mouth=[0.5] * 150, left=3)
    page.clock.run_for(1000)
    assert "after lunch" in caption.inner_text()
    page.clock.run_for(1500)
    assert caption.inner_text().endswith("frost.")
    expect(caption).to_be_in_viewport(ratio=1)
    assert " ".join(page.evaluate("captions.splice(0)")) == LONG

    # One that never told its length, and ends sooner than was guessed.
    for text in (LONG, "天气很好" * 50, "Take a coat."):
        tell("said", text=text)
    shown = "".join(page.evaluate("captions"))
    assert shown.replace(" ", "") == f"{LONG}{'天气很好' * 50}Take a coat.".replace(" ", "")
    tell("level", stop=True)
    expect(caption).to_be_hidden()


def test_with_no_voice_the_captions_show_the_reply(home):
    face, spy = home.face("captions=1", script=NOTE_CAPTIONS), home.spy
    spy.send("reply", {"id": "silent", "seq": 1, "text": "Not for the room.", "final": True, "speak": False})
    spy.send("reply", {"id": "r2", "seq": 1, "text": "It is **sunny** today. Take "})
    spy.send("reply", {"id": "r2", "seq": 2, "text": "a hat.", "final": True})
    until(face, "captions.join(' ') === 'It is sunny today. Take a hat.'")

    # Another room says it, and the screen that asked still shows it.
    home.node(node="kitchen")
    home.node(node="hall", abilities=("brightness",))
    hall = home.face("captions=1&node=hall", script=NOTE_CAPTIONS)
    until(hall, f"fetch('control/state?token={TOKEN}').then(r => r.json()).then(r => r.nodes.length === 2)")
    spy.send("reply", {"id": "r3", "seq": 1, "text": "For the kitchen.", "final": True, "node": "kitchen"})
    spy.send("reply", {"id": "r4", "seq": 1, "text": "For the hall.", "final": True, "node": "hall"})
    until(hall, "captions.join() === 'For the hall.'")


def test_speak_here_says_why_it_is_silent_and_its_voice_turns_the_pages(home):
    face, spy = home.face("captions=1&speak=1&node=hall", script=STEER_SPEECH, **PHONE), home.spy
    page, caption, button = face.page, face.page.locator("#caption"), face.button("Speak here")
    face.button("Controls").tap()
    expect(button).to_have_attribute("aria-pressed", "true")
    spy.send(
        "reply", {"id": "r5", "seq": 1, "text": f"Good morning to you. {LONG} Take a coat.", "final": True}
    )
    until(face, "spoken.at(-1)?.text === 'Take a coat.'")

    page.evaluate("tell(0, 'error', {error: 'synthesis-failed'})")
    expect(button).to_have_attribute("aria-pressed", "mixed")
    expect(button).to_contain_text("could not speak")
    expect(caption).to_have_text("Good morning to you.")
    page.evaluate("tell(1, 'start')")
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(caption).to_contain_text("The forecast")
    page.evaluate("tell(1, 'boundary', {charIndex: spoken[1].text.indexOf('lunch')})")
    expect(caption).to_contain_text("lunch")
    page.evaluate("tell(1, 'end'); tell(2, 'start')")
    expect(caption).to_contain_text("Take a coat.")

    home.node(node="kitchen")
    expect(button).to_contain_text("Silent while kitchen can speak.")
    button.tap()
    expect(button).to_have_attribute("aria-pressed", "false")
    expect(button).to_have_text("Speak here")


def test_the_page_recovers_from_any_file_that_fails_once(home):
    face, asked = home.face(), Counter()
    link = f"{face.page.url.partition('?')[0]}?theme=minnie"

    def fail_once(route):
        name = route.request.url.rpartition("/")[2]
        asked[name] += 1
        route.abort() if asked[name] == 1 else route.fallback()

    def load_without(*files):
        for name in files:
            face.page.route(f"**/{name}", fail_once)
        face.page.goto(link)
        # Playwright serves routes only while it is called.
        wait_until(lambda: face.page.wait_for_timeout(50) or min(asked[name] for name in files) > 1, 60)

    # Apart, since the reload that a script needs would mend the rest too.
    load_without("motion.js")
    face.wait(state="idle")
    load_without("poses.json", "character.json", "face.css", "nunito.woff2")
    face.wait(state="idle")
    expect(face.page.locator("svg.rig [stroke='#ff2fb3']").first).to_be_attached()
    expect(face.page.locator("#scene")).to_have_css("position", "absolute")
    until(face, "[...document.fonts].some(font => font.status === 'loaded')")


def test_a_mood_ends_when_the_last_agent_goes(home, house):
    face, spy = home.face(), home.spy
    with member(house.broker.url, rank=Rank.NEVER, state="working"):
        face.wait(state="working")
        home.agent.update(state=None)
        spy.send("cmd/mood", {"mood": "loving", "ttl": 600})
        face.wait(mood="loving")
    face.wait(state="away", mood="neutral", expression="idle")
    wait_until(lambda: spy.latest("mood") == "neutral")
