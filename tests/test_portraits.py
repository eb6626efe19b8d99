"""The shipped portraits, and the script that draws them, in real Chromium."""

import base64
import io
import re
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import Error

from benchmarks.face import open_rig
from embody_mqtt.config.face import Face
from embody_mqtt.director.portrait import Portraits
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import Expression
from scripts.draw_portraits import SHIPPED, THEMES, draw

pytestmark = pytest.mark.xdist_group("portraits")

LOOKS = {*Expression, "working", "waiting", "error", "away", "curious"}
FILES = [SHIPPED / theme / f"{look}.svg" for theme in THEMES for look in sorted(LOOKS)]
SHAPES = {
    "svg",
    "defs",
    "g",
    "use",
    "path",
    "ellipse",
    "clipPath",
    "linearGradient",
    "radialGradient",
    "stop",
}
WIDTH, HEIGHT = 80, 60


@pytest.fixture(scope="module")
def page():
    with open_rig() as opened:
        yield opened


def test_every_look_is_a_small_picture_that_needs_nothing_else():
    assert set(SHIPPED.glob("*/*")) == set(FILES)
    for file in FILES:
        svg = file.read_text()
        elements = list(ElementTree.fromstring(svg).iter())
        assert len(svg) < 16 * 1024, file
        assert {each.tag.partition("}")[2] for each in elements} <= SHAPES | {"animate", "animateTransform"}
        assert not re.search(r" on\w+=|NaN|undefined", svg), file
        references = set(re.findall(r'(?:url\(|href=")([^")]*)', svg))
        assert references == {f"#{each.get('id')}" for each in elements if each.get("id")}, file


def test_curious_has_its_own_portrait_and_never_another_characters(tmp_path):
    curious = Snapshot(state="idle", mood="curious", expression="thinking")
    thinking = Snapshot(state="thinking", mood="curious", expression="thinking")
    shipped = Portraits(Face(theme="minnie"))
    assert shipped.of(curious) == (SHIPPED / "minnie" / "curious.svg").read_text()
    assert shipped.of(thinking) == (SHIPPED / "minnie" / "thinking.svg").read_text()

    (tmp_path / "mine.json").write_text("{}")
    (tmp_path / "mine.portraits").mkdir()
    (tmp_path / "mine.portraits" / "thinking.svg").write_text("<svg/>")
    assert Portraits(Face(theme=str(tmp_path / "mine.json"))).of(curious) == "<svg/>"


def test_every_loop_ends_where_it_began():
    for file in FILES:
        loops = [each.split(";") for each in re.findall(r'values="(.*?)"', file.read_text())]
        assert loops, file
        for first, *_, last in loops:
            assert first == last or (first, last.lstrip("-")) == ("0", "360"), file


@pytest.mark.slow
def test_every_portrait_moves_inside_an_img(page):
    sources = [f"data:image/svg+xml;base64,{base64.b64encode(file.read_bytes()).decode()}" for file in FILES]
    page.goto("blank")
    page.set_content("".join(f'<img width={WIDTH} height={HEIGHT} src="{source}">' for source in sources))
    corners = page.eval_on_selector_all("img", "all => all.map(img => [img.x, img.y])")
    still = dict(zip(FILES, corners, strict=True))

    def photograph():
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")

    first = photograph()
    for _ in range(50):
        change = ImageChops.difference(first, photograph())
        still = {
            file: (x, y)
            for file, (x, y) in still.items()
            if not change.crop((x, y, x + WIDTH, y + HEIGHT)).getbbox()
        }
        if not still:
            break
    page.goto("blank")
    assert not still


@pytest.mark.slow
def test_an_own_theme_gets_what_the_rig_draws_today_in_its_own_colours(page, tmp_path):
    theme = tmp_path / "mine.json"
    theme.write_text('{"base": "minnie", "colors": {"background": "#010203"}}')
    draw(page, theme, tmp_path)
    for look in LOOKS:
        shipped = (SHIPPED / "minnie" / f"{look}.svg").read_text()
        expected = re.sub(r'fill="#\w+"', 'fill="#010203"', shipped, count=1)
        assert (tmp_path / f"{look}.svg").read_text() == expected, "run python -m scripts.draw_portraits"


@pytest.mark.slow
def test_a_bad_theme_is_refused_by_its_key_and_nothing_is_written(page, tmp_path):
    theme = tmp_path / "mine.json"
    theme.write_text('{"colors": {"iris": "red"}}')
    with pytest.raises(Error, match=r"colors\.iris must be six hex digits"):
        draw(page, theme, tmp_path / "mine.portraits")
    assert list(tmp_path.iterdir()) == [theme]
