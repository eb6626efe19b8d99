"""Finding and checking characters, and the relay's routes for them."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin
from xml.etree.ElementTree import fromstring

import pytest
from PIL import Image

from embody_mqtt.characters.catalogue import Catalogue, find_character
from embody_mqtt.characters.pet import CELL, cell_box
from embody_mqtt.characters.rules import BUILT_IN, FACE_FOLDER, built_in_ids
from embody_mqtt.config import Config, load_config
from embody_mqtt.doctor.face import probe
from embody_mqtt.doctor.findings import Level, Setup
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol.vocabulary import Mood, State
from tests.peers.members import member
from tests.peers.pets import draw_pet
from tests.peers.relay import relay_for

SAMPLE = Path(__file__).parent / "data" / "formats" / "character-1"
NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink"'
SVG = f'<svg {NAMESPACES} viewBox="0 0 9 9">{{}}</svg>'


@pytest.fixture(autouse=True)
def hermes(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    return tmp_path / "hermes"


def config_of(theme):
    return Config.model_validate({"face": {"theme": str(theme), "port": 0}})


def wear(theme):
    character, problem = find_character(config_of(theme))
    assert problem is None
    return character


def problem_of(theme):
    character, problem = find_character(config_of(theme))
    assert character.id == "default"
    return problem


def dots(folder, *rows):
    """A pet whose cells each hold one pixel, with the alpha that is given."""
    folder.mkdir(parents=True)
    rows = rows or ([255],)
    sheet = Image.new("RGBA", (CELL[0] * max(map(len, rows)), CELL[1] * len(rows)))
    for row, alphas in enumerate(rows):
        for column, alpha in enumerate(alphas):
            sheet.putpixel(cell_box(row, column)[:2], (9, 9, 9, alpha))
    sheet.save(folder / "spritesheet.png")
    return folder


@pytest.fixture
def plum(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "plum")


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))


@pytest.mark.parametrize(
    ("rows", "format", "wanted"),
    [
        (9, "webp", {"thinking": (8, 6), "working": (7, 6), "waiting": (6, 3), "error": (5, 8)}),
        (11, "png", {"thinking": (8, 6), "working": (7, 6), "waiting": (6, 3), "error": (5, 8)}),
        (8, "png", {"thinking": (4, 6), "working": (2, 6), "waiting": (1, 4), "error": (3, 8)}),
    ],
)
def test_each_state_and_mood_has_a_row_in_both_layouts(tmp_path, rows, format, wanted):
    pet = wear(draw_pet(tmp_path / "fox", rows=rows, format=format))
    assert (pet.name, pet.rows, pet.media_type) == ("Fennel", rows, f"image/{format}")
    assert pet.states == dict.fromkeys(State, (0, 6)) | wanted
    assert pet.moods.keys() >= set(Mood) - {Mood.NEUTRAL}
    assert pet.moods["excited"] == (5 if rows == 8 else 4, 5)
    assert all(strip.row for strip in pet.moods.values())


def test_a_row_ends_at_its_first_empty_cell_and_an_empty_or_missing_row_falls_back(tmp_path):
    pet = wear(dots(tmp_path / "dot", [255, 9, 8, 255], [255], [0, 255]))
    assert pet.states == dict.fromkeys(State, (0, 2)) | {"waiting": (1, 1)}
    assert (pet.name, pet.moods["excited"], pet.moods["sad"]) == ("dot", (1, 1), (0, 2))


def test_pets_are_found_in_hermes_then_in_codex_and_in_the_active_profile(hermes, tmp_path):
    assert "no pet is here" in problem_of("pet")
    dots(tmp_path / "codex/pets/bo")
    assert wear("pet").sheet.is_relative_to(tmp_path / "codex")
    for slug in ("Al", "bo"):
        dots(hermes / "pets" / slug)
    assert wear(" PET: Bo ").sheet.is_relative_to(hermes)
    assert wear("pet").id == "pet:al"
    for slug, wanted in (("BO", "pet:bo"), ("gone", "pet:al")):
        (hermes / "config.yaml").write_bytes(f"\ufeffdisplay:\r\n  pet:\r\n    slug: {slug}\r\n".encode())
        assert wear("pet").id == wanted
    (hermes / "config.yaml").write_text("api_key: 'hunter2\n")
    assert "config.yaml: it is not valid YAML" in problem_of("pet") and "hunter2" not in problem_of("pet")
    dots(hermes / "profiles/work/pets/cy")
    (hermes / "active_profile").write_text("work\n")
    assert wear("pet").id == "pet:cy"
    assert "`hermes pets install al`, or write default, fox, minnie, pet:cy, pet:bo" in problem_of("pet:al")


def test_a_bad_sheet_is_named_with_the_cause(tmp_path):
    sheet = dots(tmp_path / "dot") / "spritesheet.png"
    sound = sheet.read_bytes()
    other = Image.new("RGBA", CELL, "red")
    for spoil, cause in (
        (lambda: sheet.write_text("<svg/>"), "it is not a PNG or WebP"),
        (lambda: other.save(sheet, "GIF"), "it is not a PNG or WebP"),
        (lambda: sheet.write_bytes(sound[:70]), "the picture is damaged"),
        (lambda: Image.new("RGBA", (500, 500)).save(sheet), "it is 500x500 pixels"),
        (lambda: Image.new("1", (192 * 17, 208)).save(sheet), "it is 3264x208 pixels"),
        (lambda: Image.new("RGBA", CELL).save(sheet), "its first cell is empty"),
        (lambda: other.save(sheet, save_all=True, append_images=[other.rotate(9)]), "it is an animation"),
        (lambda: os.truncate(sheet, 16 * 1024**2 + 1), "it is larger than 16,384 KiB"),
        (lambda: (sheet.unlink(), os.mkfifo(sheet)), "it is not a file"),
    ):
        spoil()
        assert problem_of(sheet.parent).startswith(f"{sheet}: {cause}")


def test_a_pet_json_is_read_as_typed_and_cannot_lead_out_of_its_folder(tmp_path):
    outside = dots(tmp_path / "private") / "spritesheet.png"
    about = dots(tmp_path / "dot") / "pet.json"
    about.write_bytes(b'\xef\xbb\xbf{"displayName": " Dot\\n\\ud800", "spritesheetPath": "gone.webp"}\r\n')
    assert wear(about).name == "Dot ?"
    (about.parent / "link.png").symlink_to(outside)
    for name in (str(outside), "../private/spritesheet.png", "link.png"):
        edit(about, spritesheetPath=name)
        assert problem_of(about).startswith(f"{about}: ") and "leads out of" in problem_of(about)
    edit(about, spritesheetPath="a\0b")
    assert "is not a file's name" in problem_of(about)
    for text, cause in (("{", "not JSON"), ("[]", "must be a JSON object"), ("[" * 60000, "too deeply")):
        about.write_text(text)
        assert problem_of(about).startswith(f"{about}: ") and cause in problem_of(about)
    about.write_text("{}")
    (about.parent / "spritesheet.png").unlink()
    assert problem_of(about.parent) == f"{about.parent}/spritesheet.webp: the pet's sheet is missing"


def test_the_built_in_characters_and_the_released_themes_pass_the_checks():
    assert set(built_in_ids()) >= {"default", "minnie", "fox"}
    assert all(wear(name).is_built_in for name in built_in_ids())
    for name in ("default", "minnie"):
        released, ours = wear(FACE_FOLDER / "themes" / f"{name}.json"), wear(name)
        assert (released.data | {"name": ours.name}, released.drawings) == (ours.data, ours.drawings)


def test_a_theme_file_takes_its_settings_from_its_base_and_its_drawings_from_its_head(tmp_path):
    file = tmp_path / "Mine.JSON"
    file.write_text('{"base": "minnie", "head": "robot", "colors": {"iris": "#123456"}}')
    mine = wear(file)
    assert (mine.name, mine.folder, mine.data["glasses"]) == ("Mine", BUILT_IN / "default", "cat-eye")
    assert mine.data["colors"] == wear("minnie").data["colors"] | {"iris": "#123456"}
    for name in ("character.json", "pet.json"):
        assert wear(shutil.copy(file, tmp_path / name)).theme == mine.theme
    edit(file, head=["cat"])
    assert problem_of(file) == f'{file}: head must be "robot" or "librarian"'


def test_the_sample_of_the_format_opens_and_only_plain_shapes_are_kept():
    plum = wear(SAMPLE)
    assert (plum.name, plum.data["particles"], plum.data["colors"]["shell"]) == ("Plum", 12, "#7a3b8f")
    assert plum.data["colors"]["iris"] == wear("default").data["colors"]["iris"]
    head = plum.drawings["head.svg"]
    assert fromstring(head).find(".//{*}ellipse").get("fill") == "url(#skin)" and 'href="#stops"' in head
    assert not any(word in head for word in ("inkscape", "sodipodi", "style", "title"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2, "wings": 2}, "version must be 1; a later one needs"),
        ({"version": True}, "version must be 1"),
        ({"name": ""}, "name must be a text"),
        ({"script": "x.js"}, 'unknown key "script"; use version,'),
        ({"drawings": {}}, "drawings.head must be the name of an .svg"),
        ({"drawings": {"head": "../head.svg"}}, "drawings.head must be the name of an .svg"),
        ({"drawings": {"head": "head.svg", "tail": "head.svg"}}, 'unknown key "drawings.tail"'),
        ({"pivots": {}}, "pivots.antenna must be [x, y]"),
        ({"pivots": {"antenna": [0, 301]}}, "pivots.antenna must be [x, y]"),
        ({"particles": 201}, "particles must be a whole number"),
        ({"particles": float("nan")}, "it is not JSON"),
        ({"colors": {"iris": "red"}}, "colors.iris must be six hex digits"),
    ],
)
def test_a_bad_character_json_is_named_with_the_key(plum, changes, cause):
    edit(plum / "character.json", **changes)
    assert problem_of(plum).startswith(f"{plum}/character.json: {cause}")


BAD_DRAWINGS = {
    **{
        f"<{tag}> is not allowed": SVG.format(f"<g><{tag}/></g>")
        for tag in ("script", "style", "image", "use", "a", "foreignObject", "set", "filter", "svg")
    },
    "onload is not allowed": SVG.replace(">{}", ' onload="go()">'),
    'href="other.svg#a" points outside': SVG.format('<linearGradient x:href="other.svg#a"/>'),
    'fill="URL(a.svg#b)" points outside': SVG.format('<path style="fill: URL(a.svg#b)"/>'),
    'fill="u\\72l(a.svg)" points outside': SVG.format('<path fill="u\\72l(a.svg)"/>'),
    "it declares entities": '<!DOCTYPE svg [<!ENTITY a "b">]>' + SVG.format(""),
    "it is not valid XML (mismatched tag: line 1": SVG.format("<g>"),
    "it is not an SVG drawing": "<html/>",
    "it needs a viewBox": SVG.replace("0 0 9 9", "0 0 0 nan"),
    "it has more than 400 elements": SVG.format("<g/>" * 401),
    "its groups are more than 16 deep": SVG.format("<g>" * 5000 + "</g>" * 5000),
    "it is larger than 64 KiB": SVG.format(" " * 65536),
}


@pytest.mark.parametrize("cause", BAD_DRAWINGS)
def test_a_drawing_that_could_run_fetch_or_swell_is_refused(plum, cause):
    (plum / "head.svg").write_text(BAD_DRAWINGS[cause])
    assert problem_of(plum).startswith(f"{plum}/head.svg: {cause}")


def test_a_drawing_must_be_a_file_of_the_folder(plum):
    (plum / "head.svg").unlink()
    assert problem_of(plum) == f"{plum}/head.svg: cannot read it (No such file or directory)"
    (plum / "head.svg").symlink_to(SAMPLE / "head.svg")
    assert "leads out of the character's folder" in problem_of(plum)
    assert "there is no such folder" in problem_of(plum / "gone")
    assert "it has no character.json and no pet.json" in problem_of(plum.parent)


def test_the_configuration_finds_characters_beside_its_file(tmp_path):
    file, own = tmp_path / "config.yaml", tmp_path / "characters"
    for name in ("Plum", "minnie", ".git"):
        shutil.copytree(SAMPLE, own / name)
    dots(own / "dot")
    (own / "teal.json").write_text("{}")
    (own / "notes.txt").touch()
    file.write_text("persona: {name: Al}\n")
    characters, problems = Catalogue(load_config(file).face).all()
    assert [each.id for each in characters] == [*built_in_ids(), "plum", "dot", "teal"]
    assert problems == [f'{own}/minnie: the name "minnie" is taken; rename it']
    for theme in ("PLUM", "characters/Plum/", "./characters/Plum/character.json"):
        file.write_text(f"face:\n  theme: {theme}\n")
        assert find_character(load_config(file)).character.name == "Plum"
    for theme in ("pet:../x", "'pet:'", "what?"):
        file.write_text(f"face:\n  theme: {theme}\n")
        with pytest.raises(ConfigError, match=r"face\.theme: write"):
            load_config(file)


def test_the_doctor_and_the_log_name_a_bad_character(hermes, plum, caplog):
    dots(hermes / "pets/dot", [0])
    assert "wears Plum" in [each.text for each in probe(Setup(config_of(plum)))]
    (plum / "head.svg").write_text("<html/>")
    problem = problem_of(plum)
    assert problem_of(plum) == problem and caplog.text.count(problem) == 1
    found = {each.text.partition(": ")[0]: each.level for each in probe(Setup(config_of(plum)))}
    assert (found[f"{plum}/head.svg"], found[f"{hermes}/pets/dot/spritesheet.png"]) == (
        Level.FAILURE,
        Level.ADVICE,
    )


def test_a_start_without_a_pet_on_the_face_loads_no_picture_library(hermes):
    dots(hermes / "pets/dot")
    start = (
        "import sys, embody_mqtt.relay.app; from embody_mqtt.characters.catalogue import *;"
        "find_character(Config()); sys.exit('PIL' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", start], check=True)


@contextmanager
def serve(**face):
    with relay_for(member(None, config={"face": {"port": 0, **face}})) as relay:
        yield relay.app.test_client(), relay.server.guard


def test_a_viewer_is_given_every_character_and_a_stranger_none(hermes, plum):
    sheet = draw_pet(hermes / "pets/fox", name="Fénnel") / "spritesheet.webp"
    (plum / "secret.svg").write_text(SVG.format(""))
    with serve(theme=str(plum), token="a-token-for-this-test") as (http, guard):
        assert http.get("/characters.json").status_code == 401
        viewer = {"token": guard.view_token}
        listed = http.get("/characters.json", query_string=viewer).json
        assert (listed["default"], listed["active_pet"], listed["problems"]) == ("own", "pet:fox", [])
        by_id = {each["id"]: each for each in listed["characters"]}
        assert list(by_id) == [*built_in_ids(), "own", "pet:fox"]
        for each in by_id.values():
            assert http.get(each["url"]).json["name"] == each["name"]
            assert http.get(each["preview"]).mimetype.startswith("image/")
        own, pet = by_id["own"]["url"], by_id["pet:fox"]["url"]
        assert http.get("/config", query_string=viewer).json["theme_url"] == own
        assert http.get(urljoin(own, "head.svg")).text == wear(plum).drawings["head.svg"]
        about = http.get(pet).json
        assert (about["cell"], about["states"]["waiting"]) == ([192, 208], {"row": 6, "cells": 3})
        assert http.get(urljoin(pet, about["sheet"])).data == sheet.read_bytes()
        assert Image.open(io.BytesIO(http.get(by_id["pet:fox"]["preview"]).data)).size == CELL
        for closed in (
            urljoin(own, "secret.svg"),
            urljoin(pet, "pet.json"),
            own.replace("/own/", "/pet:fox/"),
            "wardrobe/é/own/character.json",
            "own-theme.json",
        ):
            assert http.get(closed).status_code == 404


def test_a_reload_shows_a_mended_a_changed_and_a_broken_pet(hermes):
    with serve(theme="pet:dot") as (http, _):
        settings = http.get("/config").json
        assert (settings["theme"], settings["theme_url"]) == ("default", None)
        assert "no such pet" in settings["theme_problem"]
        assert http.get("/characters.json").json["problems"] == [settings["theme_problem"]]
        for cells in (1, 2):
            shutil.rmtree(hermes, ignore_errors=True)
            folder = dots(hermes / "pets/dot", [255] * cells)
            settings = http.get("/config").json
            assert (settings["theme"], settings["theme_problem"]) == ("pet:dot", None)
            assert http.get(settings["theme_url"]).json["states"]["idle"]["cells"] == cells
        (folder / "spritesheet.png").write_text("oops")
        answer = http.get(settings["theme_url"])
        assert answer.status_code == 422 and "spritesheet.png: it is not a PNG" in answer.json["error"]
