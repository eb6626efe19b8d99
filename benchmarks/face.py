"""The cost of a frame of the face, at 800x480 with the CPU throttled: python -m benchmarks.face"""

import argparse
import json
import mimetypes
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import CDPSession, Page, Route, expect, sync_playwright

from benchmarks.measure import Scorecard
from embody_mqtt.characters.pet import read_pet
from embody_mqtt.protocol import limits
from tests.peers.brokers import Broker
from tests.peers.browser import chromium
from tests.peers.embody import Serving
from tests.peers.members import agent
from tests.peers.pets import draw_pet
from tests.peers.spy import Spy

FACE = Path(__file__).parent.parent / "face"
POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:"
PET = "pet.json"
THEMES = ("default", "minnie", "fox", PET)
THROTTLE = 4
ROUNDS = 3
ROUND_SECONDS = 4
# One byte kept on each frame for ten minutes is more than this.
HEAP_NOISE_KIB = 32
TURNS = 200
ANSWER = "Rest the batter for **ten minutes**, then heat the pan.\n\n- 125 g of flour\n- 300 ml of milk"
# Two runs of the same page differ by this much.
SAME = 1.1

PUT_CHARACTER = """async themes => {
    const {createCharacter} = await import("./rig/character.js");
    Object.assign(document.body.style, {margin: 0, height: "100vh", display: "flex", overflow: "hidden"});
    window.characters = [];
    for (const theme of themes) characters.push(await createCharacter(document.body, {theme}));
    window.character = characters[0];
}"""
# Busier than real use: a new look each second, and speech that never stops.
KEEP_BUSY = """() => {
    const looks = [{state: "working"}, {state: "speaking", mood: "loving"},
                   {state: "idle", expression: "angry"}, {state: "speaking", mood: "excited"}];
    let turn = 0;
    setInterval(() => {
        character.show(looks[turn++ % looks.length]);
        character.hear({mouth: Array.from({length: 50}, (_, n) => Math.abs(Math.sin(n / 3)))});
    }, 1000);
}"""
COUNT_FRAMES = """seconds => new Promise(done => {
    const began = performance.now();
    let frames = 0;
    const tick = () => performance.now() - began < seconds * 1000
        ? (frames++, requestAnimationFrame(tick)) : done(frames);
    requestAnimationFrame(tick);
})"""


def _answer(route: Route) -> None:
    name = urlsplit(route.request.url).path.lstrip("/")
    headers = {"Content-Security-Policy": POLICY}
    if name == "blank":
        route.fulfill(body="<!doctype html><body>", content_type="text/html", headers=headers)
    elif (FACE / name).is_file():
        route.fulfill(path=FACE / name, content_type=mimetypes.guess_type(name)[0], headers=headers)
    else:
        route.fulfill(status=404)


@contextmanager
def open_rig() -> Iterator[Page]:
    """Chromium, with every request answered from the face's folder."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 800, "height": 480}, base_url="http://face.test/")
        page.route("**/*", _answer)
        yield page


def serve_pet(page: Page, folder: Path) -> None:
    """The tests' pet, at the address PET, described as the relay would."""
    pet = read_pet("pet:fennel", draw_pet(folder))
    page.route(f"**/{PET}", lambda route: route.fulfill(json=pet.for_the_face("sheet")))
    page.route("**/sheet", lambda route: route.fulfill(path=pet.sheet))


def put_character(page: Page, *themes: str) -> None:
    page.goto("blank")
    page.evaluate(PUT_CHARACTER, list(themes))


def _metrics(tools: CDPSession) -> dict[str, float]:
    return {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}


def _sample(page: Page, tools: CDPSession) -> tuple[float, float]:
    """Frames a second, and milliseconds of script, style and layout in each."""
    before = _metrics(tools)
    frames = page.evaluate(COUNT_FRAMES, ROUND_SECONDS)
    after = _metrics(tools)
    spent = sum(
        after[f"{work}Duration"] - before[f"{work}Duration"] for work in ("Script", "RecalcStyle", "Layout")
    )
    return frames / ROUND_SECONDS, 1000 * spent / frames


def measure_frames(page: Page, tools: CDPSession, theme: str, card: Scorecard) -> None:
    empty, drawn = [], []
    for _ in range(ROUNDS):
        page.goto("blank")
        empty.append(_sample(page, tools)[0])
        put_character(page, theme)
        page.evaluate(KEEP_BUSY)
        page.wait_for_timeout(4000)  # Once through the looks, so that their code is compiled.
        drawn.append(_sample(page, tools))
    rate, cost = (statistics.median(column) for column in zip(*drawn, strict=True))
    bare = statistics.median(empty)
    name = Path(theme).stem
    card.at_most(f"{name}: ms of script, style and layout a frame", cost, 4)
    card.at_least(f"{name}: share of the frames", rate / bare, 0.9, f"{rate:.1f} a second, empty {bare:.1f}")
    card.at_most(f"{name}: filters", page.locator("filter, [filter]").count(), 0)


def _cost_with_history(page: Page, link: str, turns: int, is_open: bool) -> float:
    """Milliseconds of all the page's own work in a frame, painting included."""
    page.unroute_all()
    if not turns:
        page.route("**/history.json*", lambda route: route.fulfill(json={"limit": TURNS, "turns": []}))
    page.goto("about:blank")
    page.goto(f"{link}#conversation")
    expect(page.locator("#no-turns:not(:empty), .turn").first).to_be_attached()
    expect(page.locator(".turn")).to_have_count(turns)
    if not is_open:
        page.locator("#close-conversation").click()
    page.locator("svg.rig").wait_for()
    page.evaluate("async () => { window.character = (await import('./ui/look.js')).currentCharacter(); }")
    page.evaluate(KEEP_BUSY)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    tools.send("Emulation.setCPUThrottlingRate", {"rate": THROTTLE})
    page.wait_for_timeout(4000)
    before = _metrics(tools)["TaskDuration"]
    frames = page.evaluate(COUNT_FRAMES, ROUND_SECONDS)
    spent = _metrics(tools)["TaskDuration"] - before
    tools.detach()
    return float(1000 * spent / frames)


def measure_history(folder: Path, rounds: int, card: Scorecard) -> None:
    """The whole page through a real relay, with a full history and with none, by turns."""
    env = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with (
        Broker.mosquitto(folder) as broker,
        Serving("run", url=broker.url, env=env) as run,
        agent(broker) as brain,
        Spy(broker.port) as spy,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 800, "height": 480})
        page.goto(run.address)
        expect(page.locator("body")).to_have_attribute("data-state", "idle")
        for number in range(TURNS):
            spy.send("cmd/ask", {"id": f"turn-{number}", "text": f"How do I make {number} pancakes?"})
            brain.call(partial(brain.started.get(timeout=30)[1].finish, ANSWER))
            page.wait_for_timeout(1000 / limits.COMMANDS_PER_SECOND)
        for name, is_open in (("closed", False), ("open", True)):
            costs = [
                [_cost_with_history(page, f"{run.address}/", turns, is_open) for turns in (0, TURNS)]
                for _ in range(rounds)
            ]
            bare, full = (statistics.median(column) for column in zip(*costs, strict=True))
            label = f"conversation {name}: frame time with {TURNS} turns over none"
            card.at_most(label, full / bare, SAME, f"{full:.2f} ms, none {bare:.2f}")


def _data_kib(tools: CDPSession) -> float:
    """All that the page keeps, but for compiled code, which the engine goes on refining for minutes."""
    chunks: list[str] = []
    tools.on("HeapProfiler.addHeapSnapshotChunk", lambda event: chunks.append(event["chunk"]))
    tools.send("HeapProfiler.takeHeapSnapshot")
    snapshot = json.loads("".join(chunks))
    meta, nodes = snapshot["snapshot"]["meta"], snapshot["nodes"]
    fields, code = meta["node_fields"], meta["node_types"][0].index("code")
    kinds, sizes = (nodes[fields.index(name) :: len(fields)] for name in ("type", "self_size"))
    return sum(size for kind, size in zip(kinds, sizes, strict=True) if kind != code) / 1024


def measure_heap(page: Page, tools: CDPSession, theme: str, minutes: float, card: Scorecard) -> None:
    def heap_after(seconds: float) -> float:
        page.wait_for_timeout(seconds * 1000)
        return _data_kib(tools)

    put_character(page, theme)
    page.evaluate(KEEP_BUSY)
    # The first minute goes to compiling. Whole minutes also end on the same look.
    before, after = heap_after(60), heap_after(60 * minutes)
    card.at_most(
        f"KiB of heap growth in {minutes:g} min", after - before, HEAP_NOISE_KIB, f"from {before:.0f}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="length of the heap test; 0 leaves it out")
    parser.add_argument("--theme", choices=THEMES, default="default", help="for the heap test")
    given = parser.parse_args()
    card = Scorecard()
    with tempfile.TemporaryDirectory() as folder:
        measure_history(Path(folder), ROUNDS, card)
    with tempfile.TemporaryDirectory() as folder, open_rig() as page:
        serve_pet(page, Path(folder))
        tools = page.context.new_cdp_session(page)
        # The thread's own time: throttling counts, waiting for a busy core does not.
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        tools.send("Emulation.setCPUThrottlingRate", {"rate": THROTTLE})
        for theme in THEMES:
            measure_frames(page, tools, theme, card)
        tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        if given.minutes:
            measure_heap(page, tools, given.theme, given.minutes, card)
    return card.exit_code


if __name__ == "__main__":
    sys.exit(main())
