"""Films the rig, and draws the built-in characters' portraits: python -m scripts.draw_portraits"""

import json
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import Page, Route

from benchmarks.face import open_rig
from embody_mqtt.characters.drawn import read_drawn
from embody_mqtt.characters.portrait import draw_portraits
from embody_mqtt.characters.portrait_film import FILM
from embody_mqtt.characters.rules import BUILT_IN, built_in_ids
from embody_mqtt.director.portrait import PLAIN, SHIPPED

ROOT = Path(__file__).parent.parent
SHOOT = "async looks => JSON.stringify(await (await import('/scripts/portrait.js')).filmRig(looks))"


def _from_the_checkout(route: Route) -> None:
    route.fulfill(path=ROOT / urlsplit(route.request.url).path.lstrip("/"))


def gallery_looks(page: Page) -> dict[str, dict[str, str]]:
    """The gallery's links say which state and mood give each look its colour."""
    page.goto("gallery.html?theme=default")
    page.locator("main[data-ready]").wait_for()
    links = page.eval_on_selector_all("main a", "links => links.map(a => [a.textContent, a.search.slice(1)])")
    # Only a page can lose its connection.
    return {name: dict(parse_qsl(query)) for name, query in links if name != "lost"}


def film_rig(page: Page) -> dict:
    """`page` is from `open_rig`."""
    for ours in ("scripts", "face"):
        page.route(f"/{ours}/**", _from_the_checkout)
    return json.loads(page.evaluate(SHOOT, gallery_looks(page)))


def built_in_portraits() -> dict[Path, str]:
    """They are shipped ready, because the plugin for Hermes cannot draw."""
    characters = {name: read_drawn(name, BUILT_IN / name) for name in built_in_ids()} | {PLAIN: None}
    return {
        SHIPPED / name / f"{look}.svg": picture
        for name, character in characters.items()
        for look, picture in draw_portraits(character).items()
    }


def main() -> None:
    with open_rig() as page:
        FILM.write_text(json.dumps(film_rig(page), separators=(",", ":")) + "\n")
    portraits = built_in_portraits()
    shutil.rmtree(SHIPPED)
    for file, picture in portraits.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(picture)
    print(f"Wrote {FILM} and {SHIPPED}")


if __name__ == "__main__":
    main()
