"""Draws the manual's pictures from the real rig and page: python -m scripts.draw_face"""

import io
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.face import open_rig, put_character
from embody_mqtt.protocol.messages import Question
from embody_mqtt.protocol.report import Rank
from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in, open_face
from tests.peers.embody import Serving
from tests.peers.members import agent as answering_agent
from tests.peers.members import member
from tests.peers.pretend_node import PretendNode
from tests.peers.spy import Spy

IMAGES = Path(__file__).parent.parent / "docs" / "images"
FRAMES_A_SECOND = 10
SECONDS_A_LOOK = 1
STORY = [
    {"state": "idle"},
    {"state": "listening"},
    {"state": "thinking"},
    {"state": "working"},
    {"state": "waiting"},
    {"state": "speaking"},
    {"state": "idle", "mood": "happy"},
    {"state": "idle", "mood": "loving"},
]
TOKEN = "a-long-enough-token"
RECIPE = """Rest the batter for **ten minutes**.

| Ingredient | Amount |
|-|-|
| Flour | 125 g |
| Milk | 300 ml |
| Eggs | 2 |

1. Whisk until smooth.
2. Fry for a minute on each side."""
TALK = [
    ("hall", "Will it rain today?", "web_search", "Not before six. Take a coat if you stay out late."),
    (
        None,
        "What do I need for pancakes?",
        None,
        "For two people:\n\n- **125 g** of flour\n- **2** eggs and milk",
    ),
]
COMMAND = "rm -r ~/projects/site/build && npm run deploy"


def draw_contact_sheet(page: Page) -> None:
    page.set_viewport_size({"width": 1980, "height": 900})
    page.goto("gallery.html")
    sheet = Image.open(io.BytesIO(page.locator("main[data-ready]").screenshot())).convert("RGB")
    palette = sheet.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    sheet.quantize(palette=palette).save(IMAGES / "contact-sheet.png", optimize=True)


def draw_animation(page: Page) -> None:
    """The built-in characters side by side. The clock is stepped, so a slow machine gives the same film."""
    page.set_viewport_size({"width": 780, "height": 214})
    page.clock.install(time=0)
    page.clock.pause_at(1)
    put_character(page, "default", "minnie", "fox")
    page.evaluate("document.body.style.height = '116vh'")  # No wordmark, so no room for one.
    frames = []
    for look in STORY:
        page.evaluate("look => characters.forEach(each => each.show(look))", look)
        for _ in range(round(SECONDS_A_LOOK * FRAMES_A_SECOND)):
            page.clock.run_for(1000 // FRAMES_A_SECOND)
            frames.append(Image.open(io.BytesIO(page.screenshot())))
    frames[0].save(
        IMAGES / "face.webp",
        save_all=True,
        append_images=frames[1:],
        duration=1000 // FRAMES_A_SECOND,
        quality=50,
        method=6,
    )


def draw_panels(folder: Path) -> None:
    """The page through a real relay and broker, with a stand-in node and agent."""
    config = folder / "config.yaml"
    config.write_text(f"face: {{token: {TOKEN}}}")
    with (
        Broker.mosquitto(folder) as broker,
        Serving("run", "--config", config, url=broker.url, env={"XDG_STATE_HOME": str(folder)}) as run,
        Spy(broker.port) as spy,
        PretendNode(broker.url) as node,
        member(broker.url, rank=Rank.NEVER, state="idle", abilities=("ask",)) as agent,
        open_face(f"{run.address}/?token={TOKEN}", reduced_motion="reduce") as face,
    ):
        page = face.page
        face.wait(state="idle")
        face.button("Controls").click()
        page.wait_for_timeout(500)
        node.tell("level", rms=0.2, peak=0.55)
        page.wait_for_timeout(150)
        page.screenshot(path=IMAGES / "panel.png")
        face.button("Close controls").click()

        spy.send("cmd/show", {"title": "Pancakes for two", "format": "markdown", "content": RECIPE})
        expect(page.get_by_text("Pancakes for two").first).to_be_visible()
        page.screenshot(path=IMAGES / "panel-stage.png")

        question = Question(id="a", kind="approval", text=COMMAND, answerable=True, expires_in=58)
        agent.update(state="waiting", question=question)
        face.wait(state="waiting")
        page.wait_for_timeout(700)  # A new card's buttons wake late.
        page.screenshot(path=IMAGES / "panel-question.png")


def draw_conversation(folder: Path) -> None:
    """A tablet and a phone side by side. The answers are written here."""
    env = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    sheet = Image.new("RGB", (800 + 30 + 390, 720), "white")
    with (
        Broker.mosquitto(folder) as broker,
        Serving("run", url=broker.url, env=env) as run,
        Spy(broker.port) as spy,
        answering_agent(broker) as agent,
        chromium() as browser,
        face_in(browser, f"{run.address}/#conversation", reduced_motion="reduce", has_touch=True) as face,
    ):
        face.wait(state="idle")
        for number, (room, text, tool, answer) in enumerate(TALK):
            spy.send("cmd/ask", {"id": f"turn-{number}", "text": text, "node": room})
            reply = agent.started.get(timeout=30)[1]
            if tool:
                agent.member.update(state="working", tool=tool)
                face.wait(state="working")
                agent.member.update(state="idle", tool=None)
            agent.call(partial(reply.finish, answer))
        expect(face.page.locator("[data-turn=done]")).to_have_count(len(TALK))
        for width, height, place in [(800, 480, (0, 120)), (390, 720, (830, 0))]:
            face.page.set_viewport_size({"width": width, "height": height})
            face.page.wait_for_timeout(1500)
            sheet.paste(Image.open(io.BytesIO(face.page.screenshot())), place)
    sheet.save(IMAGES / "conversation.png", optimize=True)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for draw in (draw_contact_sheet, draw_animation):
        with open_rig() as opened:
            draw(opened)
    for draw_page in (draw_panels, draw_conversation):
        with tempfile.TemporaryDirectory() as scratch:
            draw_page(Path(scratch))
