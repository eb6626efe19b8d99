"""Captions, the browser's voice and the character's looks, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.peers import face_house
from tests.peers.face_house import MARKUP, until
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_captions")]
house, home = face_house.house, face_house.home

# Stands in for a loudspeaker: Chromium on a server has no voices.
NOTE_SPEECH = """
window.spoken = [];
speechSynthesis.speak = (words) => { spoken.push(words); words.dispatchEvent(new Event("start")); };
speechSynthesis.cancel = () => { spoken.length = 0; };
"""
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
    until(face, "spoken[0]?.text === 'Good morning.'")
    until(face, f"{MOUTH} > 0.2")
    face.page.locator("#panel-stop").click()
    until(face, f"spoken.length === 0 && {MOUTH} < 0.05")
