"""What the real relay's settings and refusals look like in real Chromium."""

import json
import re
import signal
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from embody_mqtt.relay.server import MAX_STREAMS
from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in
from tests.peers.embody import Serving

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_relay")]

SHELL = "#d9622b"


@contextmanager
def site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    config = folder / "config.yaml"
    (folder / "own.json").write_text(json.dumps({"base": "minnie", "colors": {"shell": SHELL}}))
    env = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with site(folder) as listed, site(folder) as stranger, Broker.mosquitto(folder) as broker:
        config.write_text(json.dumps({"face": {"theme": "own.json", "frame_ancestors": [listed]}}))
        with Serving("run", "--config", config, url=broker.url, env=env) as run, chromium() as browser:
            (folder / "index.html").write_text(f'<iframe src="{run.address}/" width=700 height=420></iframe>')
            face = partial(face_in, browser, reduced_motion="reduce")
            yield SimpleNamespace(
                address=run.address, broker=broker, face=face, listed=listed, stranger=stranger
            )


def test_the_page_says_why_the_relay_refuses_it(house):
    """First in the file, so that no earlier page still holds a stream."""
    with ExitStack() as streams:
        for _ in range(MAX_STREAMS):
            streams.enter_context(urlopen(f"{house.address}/events", timeout=30))
        with house.face(house.address) as face:
            refusal = face.page.locator("#refusal")
            expect(refusal).to_contain_text(f"{MAX_STREAMS} streams at most")
            assert "Waiting for" not in face.text()
            streams.close()
            face.wait(state="away")
            expect(refusal).to_be_hidden()


def test_the_page_names_a_host_that_the_relay_does_not_know(house):
    def rename(route):
        """A proxy that serves the files itself, and passes its own name on."""
        route.fulfill(response=route.fetch(headers={"Host": "wall.example"}))

    with house.face("about:blank") as face:
        face.page.route("**/config", rename)
        face.page.goto(house.address)
        expect(face.page.locator("#refusal")).to_contain_text("add it to face.allowed_hosts")
        face.page.unroute_all(behavior="ignoreErrors")


def test_a_listed_site_frames_the_face_in_the_users_theme_and_no_other_site_does(house):
    with house.face(house.listed) as face:
        framed = face.page.frame_locator("iframe")
        expect(framed.locator("body")).to_have_attribute("data-state", "away")
        expect(framed.locator(f"svg.rig [stop-color='{SHELL}']")).to_have_count(1)
        face.page.goto(house.stranger)
        assert face.page.frames[1].url.startswith("chrome-error:")
        face.errors[:] = [error for error in face.errors if "frame-ancestors" not in error]


def test_the_gallery_works_through_the_relay(house):
    with house.face(f"{house.address}/gallery.html?theme=minnie") as face:
        expect(face.page.locator("main[data-ready] svg.rig")).to_have_count(22)


def test_the_page_shows_that_an_ask_and_a_stop_met_a_frozen_broker(house):
    with house.face(house.address) as face:
        page = face.page
        for opener, press, told in [
            ("Controls", "#panel-stop", "#toast"),
            ("Conversation", "#send", ".turn .outcome"),
        ]:
            face.wait(state="away")
            face.button(opener).click()
            if opener == "Conversation":
                page.locator("#ask-text").fill("hello")
            house.broker.process.send_signal(signal.SIGSTOP)
            try:
                page.locator(press).click()
                face.wait(state="lost")
                expect(page.locator(told)).to_contain_text(re.compile("did not confirm|connection was lost"))
                expect(page.locator(told)).to_be_visible()
            finally:
                house.broker.process.send_signal(signal.SIGCONT)
        expect(page.locator(".turn .asked")).to_have_text("hello")
        face.errors[:] = [error for error in face.errors if "503" not in error]
