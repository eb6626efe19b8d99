"""Home Assistant's portraits of any character: drawn in Python, and held to the rig in real Chromium."""

import base64
import io
import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageChops

from benchmarks.face import open_rig
from embody_mqtt.characters.catalogue import find_character
from embody_mqtt.characters.pet import CELL
from embody_mqtt.characters.portrait import draw_portraits, portraits_for
from embody_mqtt.characters.portrait_film import film
from embody_mqtt.config import Config, default_config_path
from embody_mqtt.director.portrait import PLAIN, SHIPPED, look_of, ready_portraits, shipped_portraits
from embody_mqtt.director.portrait_file import portrait_path
from embody_mqtt.install.hermes import plan_install
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.report import Rank
from embody_mqtt.protocol.vocabulary import Expression, Mood, State
from scripts.draw_portraits import built_in_portraits, film_rig, gallery_looks
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.pets import draw_pet
from tests.peers.spy import Spy

pytestmark = pytest.mark.xdist_group("portraits")

LOOKS = {*Expression, "working", "waiting", "error", "away", "curious"}
SAMPLE = Path(__file__).parent / "data" / "formats" / "portraits-1.json"
REDRAW = "run python -m scripts.draw_portraits"
WIDTH, HEIGHT = 80, 60
# As Inkscape saves them: on a page of another size, with styles, and with the same id in every file.
DRAWINGS = {
    "head": '<rect x="20" y="18" width="74" height="58" style="fill:url(#paint)"/>'
    '<rect id="flush" x="20" y="18" width="74" height="58" fill="#f00" opacity="0"/>',
    "ear": '<path d="M78 24L92 2L98 30Z" fill="#FF00FF"/>',
    "antenna": '<rect x="55" y="2" width="4" height="18" fill="url(#paint)"/>',
    "nose": '<circle cx="57" cy="54" r="4" fill="url(#paint)"/>',
    "iris": '<rect x="52" y="38" width="10" height="10" fill="url(#paint)"/>',
    "front": '<path d="M24 24H90" stroke="#0f0" stroke-width="4"/>',
}
PAINT = '<linearGradient id="paint"><stop stop-color="#{}0a0f0"/><stop offset="1"/></linearGradient>'
STILLS = """async ([theme, looks]) => {
    const {createCharacter} = await import("./rig/character.js");
    const stills = [];
    for (const look of looks) {
        const character = await createCharacter(document.body, {theme, seed: 1});
        character.freeze(0);
        character.show(look);
        stills.push(character.toSvg());
        character.destroy();
    }
    return stills;
}"""


@pytest.fixture(scope="module")
def page():
    with open_rig() as opened:
        yield opened


@pytest.fixture(autouse=True)
def hermes(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "no-codex"))
    return tmp_path / "hermes"


def wearing(theme):
    return Config.model_validate({"face": {"theme": str(theme)}})


def draw_own(folder):
    folder.mkdir(parents=True)
    for number, (slot, shapes) in enumerate(DRAWINGS.items()):
        root = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 114 82.4">'
        (folder / f"{slot}.svg").write_text(f"{root}{PAINT.format('f830c5'[number])}{shapes}</svg>")
    about = {"version": 1, "name": "Box", "drawings": {slot: f"{slot}.svg" for slot in DRAWINGS}}
    about |= {"pivots": {"ear": [140, -90], "antenna": [0, -120]}, "glasses": "round"}
    (folder / "character.json").write_text(json.dumps(about | {"colors": {"lip": "#ffff00"}}))
    return folder


def show(page, pictures, scale=1):
    """Returns the box of each, as an <img> in a page."""
    size = f"width={WIDTH * scale} height={HEIGHT * scale}"
    sources = (base64.b64encode(picture.encode()).decode() for picture in pictures)
    page.goto("blank")
    page.set_content("".join(f'<img {size} src="data:image/svg+xml;base64,{each}">' for each in sources))
    page.evaluate("Promise.all([...document.images].map(img => img.decode()))")
    return page.evaluate("[...document.images].map(i => [i.x, i.y, i.x + i.width, i.y + i.height])")


def photograph(page):
    return Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")


def test_the_shipped_portraits_are_of_todays_characters():
    assert {file: file.read_text() for file in SHIPPED.glob("*/*")} == built_in_portraits(), REDRAW


def test_every_look_is_a_small_loop_that_needs_nothing_else(tmp_path):
    themes = ["default", "minnie", "fox", draw_own(tmp_path / "box"), draw_pet(tmp_path / "pet")]
    for portraits in [shipped_portraits(PLAIN), *(portraits_for(wearing(theme)) for theme in themes)]:
        assert set(portraits) == LOOKS
        for look, svg in portraits.items():
            assert len(svg) < (96 if "<image" in svg else 24) * 1024, look
            assert not re.search(
                r' on\w+=|<script|style|NaN|undefined|"\$|<slot', re.sub(r"base64,[^\"]*", "", svg)
            )
            ids = [f"#{each.get('id')}" for each in ElementTree.fromstring(svg).iter() if each.get("id")]
            assert len(ids) == len(set(ids)), look
            assert set(re.findall(r'(?:url\(|href=")(?!data:image/webp)([^")]*)', svg)) <= set(ids), look
            for values in re.findall(r'(?<!"x") values="(.*?)"', svg):
                first, *_, last = values.split(";")
                assert first == last or (first, last.lstrip("-")) == ("0", "360"), look


def test_every_snapshot_has_a_look():
    every = (Snapshot(state=s, mood=m, expression=e) for s in State for m in Mood for e in Expression)
    assert set(map(look_of, every)) == LOOKS
    assert look_of(Snapshot(state="idle", mood="curious", expression="thinking")) == "curious"
    assert look_of(Snapshot(state="thinking", mood="curious", expression="thinking")) == "thinking"


@pytest.mark.parametrize("rows", [8, 9])
def test_a_pet_plays_the_row_of_its_look_and_no_empty_cell(tmp_path, rows):
    pet = find_character(wearing(draw_pet(tmp_path / "pet", rows=rows))).character
    portraits, rows_shown = draw_portraits(pet), {}
    for look, svg in portraits.items():
        rows_shown[look] = packed = re.search(r'base64,([^"]*)', svg)[1]
        row = Image.open(io.BytesIO(base64.b64decode(packed))).getchannel("A")
        for left in re.search(r'"x" values="(.*?)"', svg)[1].split(";"):
            assert row.crop((-int(left), 0, CELL[0] - int(left), CELL[1])).getbbox(), look
        if look in ("idle", "working", "thinking", "waiting", "error", "happy"):
            at, cells = (pet.moods | pet.states)[look]
            drawn = pet.image().crop((0, at * CELL[1], cells * CELL[0], (at + 1) * CELL[1]))
            assert row.tobytes() == drawn.getchannel("A").tobytes(), look
    assert len({rows_shown[look] for look in ("idle", "working", "thinking", "error")}) == 4
    assert len(set(portraits.values())) == len(LOOKS)


def test_a_bad_character_gets_the_defaults_portraits_as_on_the_face(tmp_path):
    (draw_own(tmp_path / "box") / "head.svg").write_text("<svg")
    for theme in (tmp_path / "box", "pet:nobody", "nobody"):
        assert portraits_for(wearing(theme)) == shipped_portraits("default")
        assert not portrait_path(wearing(theme)).exists()


def test_hermes_never_shows_a_character_that_has_changed(tmp_path):
    characters = default_config_path().with_name("characters")
    box, plain = draw_own(characters / "Box"), shipped_portraits(PLAIN)
    (characters / "red.json").write_text('{"base": "minnie"}')
    for theme, file, old, new in [
        ("box", box / "ear.svg", "L92 2", "L92 12"),
        (box, box / "character.json", "round", "none"),
        ("red", characters / "red.json", "minnie", "fox"),
    ]:
        config = wearing(theme)
        assert ready_portraits(config) == plain
        before = portraits_for(config)
        assert ready_portraits(config) == before != plain
        file.write_text(file.read_text().replace(old, new))
        assert ready_portraits(config) == plain
        assert before != portraits_for(config) == ready_portraits(config)


def test_the_active_pets_portraits_last_until_hermes_wears_another(hermes):
    draw_pet(hermes / "pets" / "ash", fur="#888888")
    draw_pet(hermes / "pets" / "fennel")
    config, settings = wearing("pet"), hermes / "config.yaml"
    settings.write_text("display:\n  pet:\n    slug: fennel\n")
    fennel = portraits_for(config)
    settings.write_text("model: other\ndisplay: {pet: {slug: 'fennel'}}\n")
    assert ready_portraits(config) == fennel
    settings.write_text("display:\n  pet:\n    slug: ash\n")
    assert ready_portraits(config) == shipped_portraits(PLAIN)
    assert portraits_for(config) != fennel


def test_the_stored_format_opens_and_a_damaged_one_is_drawn_again(tmp_path):
    config = wearing("pet:fennel")
    portrait_path(config).parent.mkdir(parents=True)
    shutil.copy(SAMPLE, portrait_path(config))
    assert ready_portraits(config) == shipped_portraits(PLAIN) | {"idle": "<svg/>"}

    config = wearing(draw_own(tmp_path / "box"))
    portrait_path(config).write_bytes(b'{"version": 1, "the\xff')
    assert ready_portraits(config) == shipped_portraits(PLAIN)
    assert portraits_for(config) == ready_portraits(config)


def test_a_state_folder_that_cannot_be_written_costs_only_a_warning(tmp_path, caplog):
    (tmp_path / "xdg-state").write_text("in the way")
    assert set(portraits_for(wearing(draw_own(tmp_path / "box")))) == LOOKS
    assert "plain light" in caplog.text


def test_portraits_beside_a_theme_file_count_until_it_changes(tmp_path):
    theme, picture = tmp_path / "mine.json", tmp_path / "mine.portraits" / "thinking.svg"
    theme.write_text("{}")
    picture.parent.mkdir()
    picture.write_text("<svg/>")
    for portraits in (ready_portraits(wearing(theme)), portraits_for(wearing(theme))):
        assert portraits["thinking"] == portraits["curious"] == "<svg/>"
    os.utime(picture, (1, 1))
    assert portraits_for(wearing(theme)) == shipped_portraits("default")


def test_installing_into_hermes_draws_them_once(tmp_path, hermes):
    hermes.mkdir()
    box = draw_own(tmp_path / "box")
    default_config_path().parent.mkdir(parents=True)
    default_config_path().write_text(f"face: {{theme: {box}}}")
    for step in plan_install().steps:
        step.apply()
    assert ready_portraits(wearing(box)) == draw_portraits(find_character(wearing(box)).character)
    assert not plan_install().steps


@pytest.mark.slow
def test_a_pet_reaches_the_broker_from_embody_run_and_then_from_a_member_that_cannot_draw(mosquitto, hermes):
    draw_pet(hermes / "pets" / "fennel")
    portraits = draw_portraits(find_character(wearing("pet:fennel")).character)
    default_config_path().parent.mkdir(parents=True)
    default_config_path().write_text("face: {theme: 'pet:fennel'}")
    with Spy(mosquitto.port) as spy:
        with Serving(url=mosquitto.url):
            spy.wait("portrait", portraits["away"], timeout=60)
        with member(mosquitto.url, Rank.GATEWAY, state="working", config={"face": {"theme": "pet:fennel"}}):
            spy.wait("portrait", portraits["working"], timeout=60)


@pytest.mark.slow
def test_the_film_is_of_todays_rig(page):
    is_current = film_rig(page) == film()
    assert is_current, REDRAW


@pytest.mark.slow
def test_every_portrait_moves_inside_an_img(page, tmp_path):
    pet = portraits_for(wearing(draw_pet(tmp_path / "pet")))
    pictures = {("pet", look): svg for look, svg in pet.items()}
    pictures |= {("fox", look): svg for look, svg in shipped_portraits("fox").items()}
    still = dict(zip(pictures, show(page, pictures.values()), strict=True))
    first = photograph(page)
    for _ in range(50):
        change = ImageChops.difference(first, photograph(page))
        still = {name: box for name, box in still.items() if not change.crop(box).getbbox()}
        if not still:
            break
    page.goto("blank")
    assert not still


@pytest.mark.slow
def test_a_portrait_looks_as_the_rig_draws_the_character(page, tmp_path):
    draw_own(tmp_path / "box")
    recoloured = {"base": "minnie", "head": "robot", "colors": {"shell": "#d9622b", "iris": "#ff0000"}}
    (tmp_path / "mine.json").write_text(json.dumps(recoloured))
    page.route(
        "/own/**", lambda route: route.fulfill(path=tmp_path / route.request.url.partition("/own/")[2])
    )
    every = gallery_looks(page)
    looks = {name: every[name] for name in ("idle", "angry", "sleeping", "working")}
    for theme in ("box/character.json", "mine.json"):
        page.goto("blank")
        rigs = page.evaluate(STILLS, [f"/own/{theme}", list(looks.values())])
        portraits = portraits_for(wearing(tmp_path / theme))
        for look, rig in zip(looks, rigs, strict=True):
            # The rig's still has no backdrop, no motion and a tighter frame.
            ours = re.sub(r'<animate[^>]*>|<path d="M-300-236[^>]*><ellipse[^>]*>', "", portraits[look])
            theirs = re.sub(r'viewBox="[^"]*"', 'viewBox="-300 -236 600 450"', rig, count=1)
            boxes, seen = show(page, [ours, theirs], scale=2), photograph(page)
            change = ImageChops.difference(*map(seen.crop, boxes)).convert("L")
            assert sum(change.histogram()[40:]) < 20, (theme, look)
            assert len(seen.crop(boxes[0]).getcolors(2**16)) > 200, (theme, look)
