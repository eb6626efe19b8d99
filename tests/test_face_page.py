"""The page as a whole and its stage, in real Chromium."""

import base64
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.peers import face_house
from tests.peers.browser import face_in
from tests.peers.face_house import APPROVAL, MARKUP, until
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_page")]
house, home = face_house.house, face_house.home

ROOT = Path(__file__).parent.parent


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


def test_a_view_only_face_shows_everything_and_sends_nothing(home):
    home.node()
    face = home.face("view=1&speak=1")
    face.page.mouse.click(400, 220)
    face.page.keyboard.press("Space")
    home.pose(**APPROVAL)
    expect(face.page.locator("#question")).to_contain_text("rm -r build")
    expect(face.page.get_by_role("button")).to_have_count(0)
    assert not any("/control/" in url or ("/events" in url and "speak=1" in url) for url in face.requests)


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
