"""Draws each look as a small animated SVG, from the real rig.

python -m scripts.draw_portraits               the shipped themes
python -m scripts.draw_portraits THEME.json    your own, into THEME.portraits/
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from playwright.sync_api import Page

from benchmarks.face import open_rig
from embody_mqtt.persona.expressions import OF_MOOD
from embody_mqtt.protocol.vocabulary import Expression, Mood, State

SHIPPED = Path(__file__).parents[1] / "embody_mqtt" / "director" / "portraits"
SECONDS = 4
# For each key frame, its share of the loop and the rig's time. At 2.69 s the rig is in the middle of a blink.
KEYS = ((0, 0.3), (0.2, 0.9), (0.4, 1.5), (0.6, 2.1), (0.7, 2.55), (0.725, 2.69), (0.77, 2.55), (1, 0.3))
# Speech moves too quickly for so few.
TALKING = ((0, 0.3), *((step / 20, 0.3 + step * 0.17) for step in range(1, 14)), *KEYS[-4:])

FRAMES = """async ([theme, look, times]) => {
    const {createCharacter, loadTheme} = await import("./rig/character.js");
    const loaded = await loadTheme(theme);
    const character = await createCharacter(document.body, {theme: loaded, seed: 1});
    const frames = times.map(time => (character.freeze(time), character.show(look), character.toSvg()));
    const accent = character.accent;
    character.destroy();
    return [frames, accent, loaded.colors.background];
}"""


def looks() -> dict[str, dict[str, str]]:
    mood_of = {expression: mood for mood, expression in reversed(OF_MOOD.items()) if mood is not Mood.CURIOUS}
    plain = {
        each: {
            "state": each if each in set(State) else State.IDLE,
            "expression": each,
            "mood": mood_of.get(each, Mood.NEUTRAL),
        }
        for each in Expression
    }
    return plain | {each: {"state": each} for each in (State.WORKING, State.WAITING, State.ERROR, State.AWAY)}


def _transform(element: Element) -> str:
    """As CSS, whether the rig wrote it as a style or as an attribute."""
    if styled := re.search(r"transform: ([^;]+)", element.get("style", "")):
        return styled[1]
    units = {"translate": "px", "rotate": "deg"}
    steps = re.findall(r"(\w+)\(([^)]*)\)", element.get("transform", ""))
    return (
        " ".join(
            f"{name}({','.join(n + units.get(name, '') for n in values.split())})" for name, values in steps
        )
        or "none"
    )


def _is_never_seen(versions: tuple[Element, ...]) -> bool:
    return all(each.get("display") == "none" or each.get("opacity") == "0" for each in versions)


def _animate(versions: tuple[Element, ...], shares: list[float], rules: dict[str, str]) -> None:
    """Gives the first version of an element the motion of them all."""
    element = versions[0]
    for children in list(zip(*versions, strict=True)):
        if _is_never_seen(children):
            element.remove(children[0])
        else:
            _animate(children, shares, rules)
    if len(set(transforms := [_transform(each) for each in versions])) > 1:
        steps = "".join(
            f"{share * 100:g}%{{transform:{each}}}" for share, each in zip(shares, transforms, strict=True)
        )
        element.set("class", rules.setdefault(steps, f"k{len(rules)}"))
    for name in sorted(element.attrib.keys() - {"transform", "style", "class"}):
        values = [each.get(name, "") for each in versions]
        if name.startswith("data-") or name == "aria-hidden":
            del element.attrib[name]
        elif len(set(values)) > 1:
            timing = {
                "keyTimes": ";".join(f"{share:g}" for share in shares),
                "dur": f"{SECONDS}s",
                "repeatCount": "indefinite",
            }
            SubElement(element, "animate", attributeName=name, values=";".join(values), **timing)


def portrait(page: Page, theme: str, look: dict[str, str]) -> str:
    shares, times = zip(*(TALKING if look["state"] == State.SPEAKING else KEYS), strict=True)
    frames, accent, background = page.evaluate(FRAMES, [theme, look, times])
    versions = tuple(ElementTree.fromstring(re.sub(r' xmlns="[^"]*"|rig\d+-', "", each)) for each in frames)
    rules: dict[str, str] = {}
    _animate(versions, list(shares), rules)
    left, top, width, height = map(float, versions[0].attrib["viewBox"].split())
    box = {
        "x": left + width / 2 - height * 0.72,
        "y": top - height * 0.04,
        "width": height * 1.44,
        "height": height * 1.08,
    }
    area = " ".join(f'{name}="{value:.0f}"' for name, value in box.items())
    style = "".join(
        f".{name}{{animation:{name} {SECONDS}s ease-in-out infinite}}@keyframes {name}{{{steps}}}"
        for steps, name in rules.items()
    )
    drawing = "".join(ElementTree.tostring(child, encoding="unicode") for child in versions[0])
    inherited = " ".join(
        f'{name}="{value}"'
        for name, value in versions[0].items()
        if name not in ("viewBox", "id", "class", "style")
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{" ".join(f"{value:.0f}" for value in box.values())}" width="640" height="480">'
        f'<style>{style}</style><radialGradient id="halo"><stop stop-color="{accent}" stop-opacity=".45"/>'
        f'<stop offset="1" stop-color="{accent}" stop-opacity="0"/></radialGradient>'
        f'<rect {area} fill="{background}"/><rect {area} fill="url(#halo)"/><g {inherited}>{drawing}</g></svg>\n'
    )


def main() -> None:
    own = Path(sys.argv[1]) if sys.argv[1:] else None
    folders = (
        {"own.json": own.with_suffix(".portraits")}
        if own
        else {name: SHIPPED / name for name in ("default", "minnie")}
    )
    with open_rig() as page:
        page.route("**/own.json", lambda route: route.fulfill(path=own))
        page.goto("blank")
        for theme, folder in folders.items():
            folder.mkdir(parents=True, exist_ok=True)
            for name, look in looks().items():
                (folder / f"{name}.svg").write_text(portrait(page, theme, look), encoding="utf-8")


if __name__ == "__main__":
    main()
