"""The pictures on the `portrait` topic."""

import base64
import re

import pytest

from benchmarks.face import open_rig
from embody_mqtt.config.face import Face
from embody_mqtt.director.portrait import Portraits
from embody_mqtt.persona.expressions import OF_STATE
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import Expression, State

IDLE = Snapshot(state=State.IDLE)
LOOKS = [Snapshot(state=State.IDLE, expression=each) for each in Expression]
LOOKS += [Snapshot(state=each, expression=OF_STATE[each]) for each in ("working", "waiting", "error", "away")]


def test_every_look_has_its_own_small_and_closed_picture():
    pictures = [Portraits(Face(theme=theme)).of(look) for theme in ("default", "minnie") for look in LOOKS]
    assert len(set(pictures)) == 2 * len(LOOKS)
    assert all(0 < len(each) < 32_000 and not re.search(r"<script|href|url\([^#]", each) for each in pictures)


def test_an_own_theme_shows_its_portraits_if_they_were_drawn(tmp_path):
    face = Face(theme=str(tmp_path / "mine.json"))
    assert Portraits(face).of(IDLE) == Portraits(Face()).of(IDLE)
    (tmp_path / "mine.portraits").mkdir()
    (tmp_path / "mine.portraits" / "idle.svg").write_text("<svg/>")
    assert Portraits(face).of(IDLE) == "<svg/>"


@pytest.mark.slow
def test_a_portrait_moves_inside_an_image():
    picture = base64.b64encode(Portraits(Face()).of(IDLE).encode()).decode()
    with open_rig() as page:
        page.set_content(f'<img src="data:image/svg+xml;base64,{picture}">')
        assert len({page.wait_for_timeout(300) or page.screenshot() for _ in range(4)}) > 2
