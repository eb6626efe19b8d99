"""Draws the animated portraits from the real rig: python -m scripts.draw_portraits [THEME.json]"""

import argparse
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import Error, Page, Route

from benchmarks.face import open_rig

ROOT = Path(__file__).parent.parent
SHIPPED = ROOT / "embody_mqtt" / "director" / "portraits"
THEMES = ("default", "minnie")
DRAW = "async ([theme, looks]) => (await import('/scripts/portrait.js')).drawPortraits(theme, looks)"


def _from_the_checkout(route: Route) -> None:
    route.fulfill(path=ROOT / urlsplit(route.request.url).path.lstrip("/"))


def _looks(page: Page) -> dict[str, dict[str, str]]:
    """The gallery's links say which state and mood give each look its colour."""
    page.goto("gallery.html?theme=default")
    page.locator("main[data-ready]").wait_for()
    links = page.eval_on_selector_all("main a", "links => links.map(a => [a.textContent, a.search.slice(1)])")
    # Only a page can lose its connection.
    return {name: dict(parse_qsl(query)) for name, query in links if name != "lost"}


def draw(page: Page, theme: str | Path, folder: Path) -> None:
    """`page` is from `open_rig`, and `theme` is the name of one of ours or the user's file."""
    for ours in ("scripts", "face"):
        page.route(f"/{ours}/**", _from_the_checkout)
    if isinstance(theme, Path):
        own = theme.read_bytes()
        page.route("/theme.json", lambda route: route.fulfill(body=own))
        theme = "/theme.json"
    portraits = page.evaluate(DRAW, [theme, _looks(page)])
    folder.mkdir(parents=True, exist_ok=True)
    for look, svg in portraits:
        (folder / f"{look}.svg").write_text(svg)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("theme", nargs="?", type=Path, help="your own theme; without it, the shipped ones")
    own = parser.parse_args().theme
    folders = {own: own.with_suffix(".portraits")} if own else {name: SHIPPED / name for name in THEMES}
    with open_rig() as page:
        for theme, folder in folders.items():
            try:
                draw(page, theme, folder)
            except (OSError, Error) as error:
                cause = str(error).splitlines()[0].rpartition("/theme.json: ")[2]
                parser.exit(1, f"Cannot draw {theme}: {cause}\n")
            print(f"Drew {folder}")


if __name__ == "__main__":
    main()
