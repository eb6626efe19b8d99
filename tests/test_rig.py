"""The character alone, in real Chromium, under the page's content security policy."""

import json
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import Error

from benchmarks.face import FACE, open_rig, put_character
from embody_mqtt.persona.expressions import OF_TOUCH, expression_of
from embody_mqtt.protocol.vocabulary import Expression, Mood, State

pytestmark = pytest.mark.xdist_group("rig")

BUILT_IN = sorted(path.parent.name for path in FACE.glob("characters/*/character.json"))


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


def svg(inside, box="-285 -216 570 412"):
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">{inside}</svg>'


def wear(page, drawing, **settings):
    about = {"version": 1, "name": "Mine", "drawings": {"head": "mine.svg"}} | settings
    page.route("**/own.json", lambda route: route.fulfill(json=about))
    page.route("**/mine.svg", lambda route: route.fulfill(body=drawing))
    try:
        put_character(page, "own.json")
    finally:
        page.unroute("**/own.json")
        page.unroute("**/mine.svg")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_look_has_its_own_shape_and_can_be_drawn_again(page, name):
    put_character(page, name)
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


@pytest.mark.parametrize("name", ["default", "minnie"])
def test_a_released_theme_file_gives_the_built_in_character(page, name):
    load_both = "names => import('./rig/theme.js').then(rig => Promise.all(names.map(rig.loadTheme)))"
    built_in, released = page.evaluate(load_both, [name, f"themes/{name}.json"])
    for key in ("art", "pivots", "colors", "glasses", "lashes", "particles"):
        assert released[key] == built_in[key]


def test_a_theme_recolours_the_drawings_of_another_head(page):
    head = json.dumps(load(page, '{"head": "librarian", "colors": {"shell": "#123456"}}')["art"]["head"])
    assert "#ffc247" in head, "the librarian's pencil"
    assert "#123456" in head and "#8d4bb8" not in head
    assert "#1d2b5c" in head, "the skin has the colour of the base's visor"


def test_the_manuals_examples_load(page):
    manual = (FACE.parent / "docs/characters.md").read_text()
    _pet, theme, folder = re.findall(r"```json(.*?)```", manual, re.DOTALL)
    assert "#e4eefc" in json.dumps(load(page, theme)["art"]["head"])
    fox = json.loads((FACE / "characters/fox/character.json").read_text())
    assert json.loads(folder) | {"colors": fox["colors"], "particles": fox["particles"]} == fox


def test_a_drawing_as_inkscape_saves_it_is_fitted_and_painted(page):
    drawing = """\ufeff<?xml version="1.0" encoding="UTF-8" standalone="no"?>\r
    <svg width="57mm" height="41.2mm" viewBox="0 0 57 41.2" xmlns="http://www.w3.org/2000/svg"
         xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:i="http://www.inkscape.org/namespaces/inkscape">
      <i:grid/><title>Mine</title>
      <defs>
        <linearGradient id="a"><stop style="stop-color:#FF00FF;"/></linearGradient>
        <linearGradient id="b" xlink:href="#a"/>
      </defs>
      <g i:label="Layer 1"><rect width="57" height="41.2" fill="red" style="fill:url('#b');marker:none"/></g>
    </svg>"""
    wear(page, drawing)
    page.evaluate("character.freeze(0)")
    box, colour, accent = page.evaluate(
        """() => {
            const rect = rig.querySelector("rect");
            const linked = text => document.getElementById(text.match(/#([\\w-]+)/)[1]);
            const stop = linked(linked(rect.getAttribute("fill")).href.baseVal).firstChild;
            const {x, y, width, height} = rect.closest("[transform]").parentNode.getBBox();
            return [[x, y, width, height], getComputedStyle(stop).stopColor, getComputedStyle(rig).color];
        }"""
    )
    assert box == pytest.approx([-285, -216, 570, 412], abs=0.1)
    assert colour == accent != "rgb(255, 0, 255)"


def test_a_bad_drawing_names_its_file_and_fault(page):
    for drawing, cause in {
        svg("<script>window.ran = true</script>"): "<script> is not allowed",
        svg('<image href="icon.svg"/>'): "<image> is not allowed",
        svg('<g onclick="window.ran = true"/>'): "onclick is not allowed",
        svg('<g style="fill: URL(icon.svg#a)"/>'): "fill points outside",
        svg(r'<g fill="\75rl(icon.svg#a)"/>'): "fill points outside",
        svg('<linearGradient href="icon.svg#a"/>'): "href points outside",
        svg("<g/>" * 401): "it has more than 400 elements",
        svg("<g>" * 17 + "</g>" * 17): "its groups are more than 16 deep",
        svg(" " * 65536): "it is larger than 64 KiB",
        svg("", box=""): "it needs a viewBox",
        svg("<g>"): "it is not valid XML",
        '<!DOCTYPE svg [<!ENTITY a "b">]>' + svg(""): "it declares entities",
        "<html/>": "it is not an SVG drawing",
    }.items():
        with pytest.raises(Error, match=f"Theme own.json: mine.svg: {cause}"):
            wear(page, drawing)


def test_a_bad_character_names_its_key(page):
    for cause, settings in {
        "version must be 1": {"version": 2},
        "name must be": {"name": ""},
        "drawings must be": {"drawings": {}},
        "drawings.head must be": {"drawings": {"head": "../icon.svg"}},
        "pivots.ear must be": {"drawings": {"head": "mine.svg", "ear": "mine.svg"}},
    }.items():
        with pytest.raises(Error, match=f"Theme own.json: {cause}"):
            wear(page, svg(""), **settings)


def test_ears_rise_to_listen_and_droop_in_sleep(page):
    drawings = {"head": "mine.svg", "ear": "mine.svg"}
    wear(page, svg('<rect width="9" height="9"/>'), drawings=drawings, pivots={"ear": [90, -70]})
    page.evaluate("character.freeze(1)")
    turn = """() => [...rig.querySelectorAll("rect")].slice(0, 2).map(
        rect => new DOMMatrix(rect.closest("[style]").style.transform).b)"""
    show(page, state="listening")
    right, left = page.evaluate(turn)
    assert right == left < 0
    show(page, state="sleeping")
    assert min(page.evaluate(turn)) > 0


def test_the_foxs_ears_stay_in_the_picture(page):
    put_character(page, "fox")
    looks = [{"state": "idle", "expression": each} for each in Expression]
    looks += [{"state": "idle", "mood": each} for each in Mood] + [{"state": "waiting"}]
    room_above = """look => Math.min(...[0.5, 1, 1.6, 2.6, 3.2].flatMap(time => {
        character.freeze(time);
        character.show(look);
        const toRig = rig.getScreenCTM().inverse();
        const tips = [...rig.querySelectorAll("path[d^='M94-177']")].map(tip =>
            new DOMPoint(149, -207).matrixTransform(toRig.multiply(tip.getScreenCTM())));
        return tips.map(tip => tip.y - rig.viewBox.baseVal.y);
    }))"""
    for look in looks:
        assert 2 < page.evaluate(room_above, look) < 150, look


def test_the_gallery_shows_every_look_of_every_built_in_character(page):
    page.goto("gallery.html")
    page.locator("main[data-ready]").wait_for()
    assert page.locator("section svg.rig").count() == 22 * len(BUILT_IN)
