"""The character alone, in real Chromium, under the page's content security policy."""

import json
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import Error

from benchmarks.face import open_rig, put_character
from embody_mqtt.persona.expressions import OF_TOUCH, expression_of
from embody_mqtt.protocol.vocabulary import Expression, Mood, State

pytestmark = pytest.mark.xdist_group("rig")


@pytest.fixture(scope="module")
def browser_page():
    with open_rig() as page:
        page.clock.install(time=0)
        page.clock.pause_at(1)
        yield page


@pytest.fixture
def page(browser_page):
    browser_page.emulate_media(reduced_motion="no-preference")
    put_character(browser_page, "minnie")
    return browser_page


def show(page, **look):
    page.evaluate("look => character.show(look)", look)


def mouth_after(page, milliseconds):
    page.clock.fast_forward(milliseconds)
    return float(page.get_attribute("#rig", "data-mouth-open"))


def load(page, text):
    page.route("**/own.json", lambda route: route.fulfill(body=text), times=1)
    return page.evaluate("import('./rig/character.js').then(rig => rig.loadTheme('own.json'))")


def test_every_look_has_its_own_shape_and_can_be_drawn_again(page):
    looks = [{"state": "idle", "expression": each} for each in Expression]
    looks += [{"state": each} for each in ("working", "waiting", "error", "away", "lost")]
    draw = """looks => looks.map(look => {
        character.freeze(1);
        character.show(look);
        const copy = rig.cloneNode(true);
        copy.querySelectorAll("[display=none]").forEach(hidden => hidden.remove());
        return copy.innerHTML;
    })"""
    shapes = page.evaluate(draw, looks)
    assert len(set(shapes)) == 21
    assert not any("NaN" in shape or "undefined" in shape for shape in shapes)
    assert page.evaluate(draw, looks[::-1]) == shapes[::-1]


def test_every_mood_has_its_own_shape_and_curious_is_not_thinking(page):
    looks = [{"state": "idle", "mood": mood} for mood in Mood]
    looks += [{"state": "thinking"}, {"state": "thinking", "mood": "curious"}]
    *shapes, thinking_while_curious = page.evaluate(
        """looks => looks.map(look => {
            character.freeze(1);
            character.show(look);
            return [...rig.querySelectorAll("[d]")].map(shape => shape.getAttribute("d")).join();
        })""",
        looks,
    )
    assert len(set(shapes)) == len(Mood) + 1
    assert thinking_while_curious == shapes[-1]


def test_previews_and_touches_pick_the_expression_that_the_server_would(page):
    looks = [{"state": state, "mood": mood} for state in State for mood in Mood]
    derived, touches = page.evaluate(
        "looks => import('./rig/looks.js').then(rig => [looks.map(rig.expressionOf), rig.OF_TOUCH])", looks
    )
    assert derived == [expression_of(**look) for look in looks]
    assert touches == {zone: reaction.expression for zone, reaction in OF_TOUCH.items()}


def test_looks_are_held_but_an_error_is_not_skipped_and_lost_never_waits(page):
    page.evaluate("() => { window.seen = []; character.onLook = look => seen.push(look.state) }")
    for state in ("working", "thinking", "error", "idle"):
        show(page, state=state)
    assert page.evaluate("seen") == ["working"]
    page.clock.fast_forward(1100)
    assert page.evaluate("seen") == ["working", "error"]
    show(page, state="lost")
    page.clock.fast_forward(5000)
    assert page.evaluate("seen") == ["working", "error", "lost"]


@pytest.mark.parametrize("state", ["speaking", "working"])
def test_the_mouth_follows_the_envelope_and_closes_after_it(page, state):
    show(page, state=state)
    level = {"mouth": [1, 1, 1], "visemes": ["open", "closed", "open"], "step": 1, "delay": 1}
    page.evaluate("level => character.hear(level)", level)
    assert [mouth_after(page, wait) for wait in (500, 1000, 1000, 1000, 1000)] == [0, 1, 0, 1, 0]


def test_speech_without_an_envelope_is_mimed_until_it_is_stopped(page):
    show(page, state="speaking")
    assert max(mouth_after(page, 100) for _ in range(3)) > 0.1
    page.evaluate("character.hear({mouth: [1], step: 1}); character.hear({stop: true})")
    assert mouth_after(page, 100) == 0


def test_touch_finds_its_zone_and_passes(page):
    points = {(400, 265): "nose", (400, 130): "forehead", (332, 220): "eye_left", (510, 290): "cheek_right"}
    points |= {(400, 205): "glasses", (20, 20): None}
    assert {point: page.evaluate("at => character.zoneAt(...at)", list(point)) for point in points} == points
    page.evaluate("character.touch('nose')")
    assert page.get_attribute("#rig", "data-touch") == "nose"
    page.clock.fast_forward(2000)
    assert page.get_attribute("#rig", "data-touch") == ""


@pytest.mark.parametrize(("motion", "pictures"), [("reduce", 1), ("no-preference", 3)])
def test_reduced_motion_holds_still(page, motion, pictures):
    page.emulate_media(reduced_motion=motion)
    show(page, state="working")
    seen = set()
    for _ in range(3):
        page.clock.fast_forward(700)
        seen.add(page.evaluate("rig.innerHTML"))
    assert len(seen) == pictures


def test_a_frame_can_be_saved_as_an_svg_that_stands_alone(page):
    page.evaluate("character.freeze(1)")
    show(page, state="working")
    text = page.evaluate("character.toSvg()")
    drawing = ElementTree.fromstring(text)
    assert drawing.tag == "{http://www.w3.org/2000/svg}svg" and "style" not in drawing.attrib
    assert set(re.findall(r"url\(#(.+?)\)", text)) <= {each.get("id") for each in drawing.iter()}


def test_a_theme_holds_only_what_differs_from_its_base(page):
    theme = load(page, json.dumps({"base": "minnie", "colors": {"iris": "#123456"}}))
    assert (theme["glasses"], theme["colors"]["iris"]) == ("cat-eye", "#123456")
    assert theme["colors"]["glasses"] == "#ff2fb3"


def test_a_bad_theme_names_its_fault(page):
    for text, cause in {
        '{"colors": {"iris": "<script>"}}': "colors.iris must be six hex digits",
        '{"colors": {"irises": "#123456"}}': 'unknown key "colors.irises"',
        '{"hat": true}': 'unknown key "hat"',
        '{"base": "own.json"}': "base must be",
        '{"particles": 201}': "particles must be",
        "[]": "it must be a JSON object",
        "{": "it is not valid JSON",
    }.items():
        with pytest.raises(Error, match=f"Theme own.json: {cause}"):
            load(page, text)
