"""Pets and the picker, in real Chromium through a real relay. The pets are drawn by the test."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.peers import face_house
from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in
from tests.peers.embody import Serving
from tests.peers.face_house import MARKUP, TOKEN, until
from tests.peers.pets import EIGHT_ROWS, NINE_ROWS, draw_pet

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_pets")]
home = face_house.home

# Each look's row in a sheet of nine, and a mark that it must have.
STATES = {
    "idle": ("idle", None),
    "listening": ("idle", "waves"),
    "speaking": ("idle", "speech"),
    "thinking": ("review", "thought"),
    "working": ("running", "gears"),
    "waiting": ("waiting", "question"),
    "error": ("failed", "warning"),
    "sleeping": ("idle", "zs"),
    "away": ("idle", "plug"),
    "lost": ("idle", "noSignal"),
}
MOODS = {
    "happy": ("waving", "sparkles"),
    "excited": ("jumping", "stars"),
    "loving": ("waving", "hearts"),
    "playful": ("running-right", "stars"),
    "curious": ("review", "magnifier"),
    "sad": ("failed", "tears"),
    "surprised": ("jumping", "burst"),
    "concerned": ("waiting", "sweat"),
}
# Plays each look through a whole loop on a stopped clock.
SURVEY = """async (looks) => {
    const character = (await import("./ui/look.js")).currentCharacter();
    const { drawMarks } = await import("./rig/pet-marks.js");
    const [canvas, svg] = ["canvas.pet", "svg.rig"].map((name) => document.querySelector(name));
    const shownIn = ({attributes: {part}, children}, node) => node.getAttribute("display") === "inline"
        ? [part] : children.flatMap((child, at) => shownIn(child, node.children[at]));
    return looks.map((look) => {
        const cells = {};
        character.freeze(0);
        character.show(look);
        for (let time = 0; time < 1.3; time += 0.1) {
            character.freeze(time);
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            cells[canvas.dataset.cell] = data.some((value) => value > 8);
        }
        return {cells, marks: shownIn(drawMarks(), svg)};
    });
}"""
HEAR = """async (mouth) => (await import("./ui/look.js")).moveMouth({mouth: [mouth], step: 600})"""
TALLNESS = "new DOMMatrix(getComputedStyle(document.querySelector('canvas.pet')).transform).d"
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked'); }})"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    pets = folder / "hermes/pets"
    draw_pet(pets / "fennel")
    draw_pet(pets / "old", rows=8, format="png", name="<b>Old</b>")
    sheet = draw_pet(pets / "torn", format="png", name="Torn") / "spritesheet.png"
    sheet.write_bytes(sheet.read_bytes()[:5000])
    (pets / "unread").mkdir()
    (pets / "unread/pet.json").write_text(MARKUP)
    config = folder / "config.yaml"
    config.write_text(f"face: {{token: {TOKEN}, theme: 'pet:fennel'}}")
    env = dict.fromkeys(("XDG_STATE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME"), str(folder))
    with (
        Broker.mosquitto(folder) as broker,
        Serving(
            "run", "--config", config, url=broker.url, env=env | {"HERMES_HOME": str(pets.parent)}
        ) as run,
        chromium() as browser,
    ):
        yield SimpleNamespace(broker=broker, run=run, browser=browser, pets=pets)


def wait_worn(face, character_id):
    """The id is empty for the character in the settings."""
    expect(face.page.locator("#character")).to_have_attribute("data-worn", character_id)
    expect(face.page.locator("svg.rig")).to_have_count(1)


def open_picker(face):
    face.button("Controls").click()
    face.button("Character").click()
    return lambda character_id: face.page.locator(f'#characters [value="{character_id}"]')


def whole_row(layout, name):
    return {f"{list(layout).index(name)} {cell}": True for cell in range(layout[name])}


def test_every_state_and_mood_has_its_row_and_mark_and_no_cell_is_empty(home):
    face = home.face(reduced_motion="no-preference")
    looks = [{"state": state} for state in STATES] + [{"state": "idle", "mood": mood} for mood in MOODS]
    seen = dict(zip(STATES | MOODS, face.page.evaluate(SURVEY, looks), strict=True))
    for name, (row, mark) in (STATES | MOODS).items():
        is_still = name in ("sleeping", "lost")
        assert seen[name]["cells"] == ({"0 0": True} if is_still else whole_row(NINE_ROWS, row)), name
        assert mark in seen[name]["marks"] if mark else not seen[name]["marks"], name
    assert len({(min(look["cells"]), *look["marks"]) for look in seen.values()}) == len(seen)

    mixed = [
        {"state": "waiting", "expression": "loving"},
        {"state": "working", "mood": "happy"},
        {"state": "speaking", "mood": "happy"},
        {"state": "lost", "expression": "silly"},
    ]
    touched, working, speaking, lost = face.page.evaluate(SURVEY, mixed)
    assert "question" in touched["marks"]
    assert working["cells"] == whole_row(NINE_ROWS, "running")
    assert speaking["marks"] == ["sparkles", "speech"]
    assert (lost["cells"], lost["marks"]) == ({"0 0": True}, ["noSignal"])


def test_a_preview_wears_a_pet_of_eight_rows_and_the_active_pet(house):
    link = f"{house.run.address}/?token={TOKEN}&t=1&theme="
    with face_in(house.browser, f"{link}Pet:Old") as face:
        wait_worn(face, "pet:old")
        rows = {"thinking": "review", "working": "running", "waiting": "waving", "error": "failed"}
        seen = face.page.evaluate(SURVEY, [{"state": state} for state in rows])
        assert [look["cells"] for look in seen] == [whole_row(EIGHT_ROWS, row) for row in rows.values()]
        face.page.goto(f"{link}pet&state=working")
        expect(face.page.locator("canvas.pet")).to_have_attribute("data-cell", "7 5")
        assert all(url.startswith(house.run.address) for url in face.requests)


def test_a_live_pet_plays_moves_with_speech_and_feels_a_touch(home):
    face = home.face(reduced_motion="no-preference")
    until(face, "document.querySelector('canvas.pet').dataset.cell !== '0 0'")
    face.page.evaluate(HEAR, 1)
    until(face, f"{TALLNESS} > 1.05")
    face.page.evaluate(HEAR, 0)
    until(face, f"{TALLNESS} < 1.02")
    with face.page.expect_request(lambda request: "control/touch" in request.url) as touch:
        face.page.mouse.click(400, 90)
    assert touch.value.post_data_json == {"zone": "forehead"}


def test_with_reduced_motion_only_the_speech_bubble_moves(home):
    face = home.face()
    home.agent.update(state="working")
    expect(face.page.locator("canvas.pet")).to_have_attribute("data-cell", "7 0")
    face.page.evaluate(HEAR, 1)
    expect(face.page.locator("svg.rig")).to_have_attribute("data-mouth-open", "1.00")
    assert face.page.evaluate(TALLNESS) < 1.02
    assert face.page.evaluate(SURVEY, [{"state": "working"}])[0]["cells"] == {"7 0": True}


@pytest.mark.parametrize("script", [None, NO_STORAGE], ids=["storage", "no storage"])
def test_a_pick_outlasts_a_reload_and_the_default_undoes_it(home, script):
    face = home.face("theme=minnie", script=script)
    choice = open_picker(face)
    expect(choice("minnie")).to_have_attribute("aria-pressed", "true")
    expect(choice("pet:old")).to_contain_text("<b>Old</b>")
    for sound in ("default", "minnie", "pet:fennel", "pet:old"):
        until(face, f"""document.querySelector('#characters [value="{sound}"] img').naturalWidth > 0""")
    choice("pet:old").click()
    expect(choice("pet:old")).to_have_attribute("aria-pressed", "true")
    face.page.reload()
    wait_worn(face, "pet:old")
    open_picker(face)("pet:fennel").click()
    wait_worn(face, "")
    face.page.reload()
    wait_worn(face, "")


def test_a_bad_pick_names_the_file_and_changes_nothing(home):
    face = home.face()
    choice = open_picker(face)
    problems = face.page.locator("#picker-problems")
    expect(problems).to_contain_text("unread/pet.json")
    choice("minnie").click()
    wait_worn(face, "minnie")
    choice("pet:torn").click()
    expect(problems).to_contain_text("torn/spritesheet.png: the picture is damaged")
    expect(choice("minnie")).to_have_attribute("aria-pressed", "true")
    face.page.reload()
    wait_worn(face, "minnie")


def test_a_bad_character_says_why_and_the_default_stands_in(house, home):
    face = home.face()
    toast = face.page.locator("#toast")
    for asked, cause in {"pet:unread": "unread/pet.json", "nobody": "use default, "}.items():
        face.page.goto(f"{house.run.address}/?theme={asked}")
        expect(toast).to_contain_text(cause)
        wait_worn(face, "")
        expect(face.page.locator("canvas.pet")).to_have_count(1)

    sheet = house.pets / "fennel/spritesheet.webp"
    whole = sheet.read_bytes()
    sheet.write_text("no picture")
    try:
        face.page.goto(house.run.address)
        expect(toast).to_contain_text("fennel/spritesheet.webp: it is not a PNG or WebP picture")
        face.wait(state="idle")
        expect(face.page.locator("canvas.pet")).to_have_count(0)
    finally:
        sheet.write_bytes(whole)


def test_a_toast_covers_no_round_button(home):
    covered = """async () => {
        (await import("./ui/notices.js")).toast("A long word of warning. ".repeat(8));
        const toast = document.getElementById("toast").getBoundingClientRect();
        return [...document.querySelectorAll("#corner button")].filter((button) => {
            const { left, right, top, bottom } = button.getBoundingClientRect();
            return left < toast.right && right > toast.left && top < toast.bottom && bottom > toast.top;
        }).map(({ id }) => id);
    }"""
    face = home.face()
    home.agent.update(state="working")
    expect(face.page.locator("#corner button:visible")).to_have_count(3)
    for has_card in (False, True):
        if has_card:
            home.spy.send("cmd/show", {"content": "Shopping"})
            expect(face.page.locator("#stage")).to_be_visible()
        for width, height in ((390, 844), (320, 568), (568, 320), (800, 480), (1440, 900)):
            face.page.set_viewport_size({"width": width, "height": height})
            assert face.page.evaluate(covered) == [], (width, has_card)
