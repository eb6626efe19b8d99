/** Every expression and state of the built-in characters, or of the one in the address, as stills that link to the moving preview. */

import { createCharacter, loadTheme } from "./rig/character.js";
import { BUILT_IN, fetchJson } from "./rig/theme.js";
import { locate } from "./ui/wardrobe.js";

/** The mood that gives each expression its colour. @type {Record<string, string>} */
const MOODS = {
  happy: "happy",
  sad: "sad",
  loving: "loving",
  shocked: "surprised",
  silly: "playful",
  goofy: "playful",
  angry: "concerned",
  mad: "concerned",
  frustrated: "concerned",
  exasperated: "concerned",
};
const ALSO_STATES = ["listening", "thinking", "speaking", "sleeping"];

/** @param {Element} parent @param {string} tag */
function add(parent, tag, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
}

async function fill() {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const poses = await fetchJson("rig/poses.json");
  /** @type {[string, {state: string} & Record<string, string>][]} */
  const looks = [];
  for (const expression of Object.keys(poses.expressions)) {
    const state = ALSO_STATES.includes(expression) ? expression : "idle";
    looks.push([expression, { state, expression, mood: MOODS[expression] ?? "neutral" }]);
  }
  looks.push(["curious", { state: "idle", mood: "curious" }]);
  for (const state of Object.keys(poses.states)) looks.push([state, { state }]);

  const chosen = new URLSearchParams(location.search).get("theme");
  for (const name of chosen ? [chosen] : BUILT_IN) {
    const theme = await loadTheme(/\.json$/i.test(name) ? name : await locate(name.trim().toLowerCase()));
    add(main, "h2", theme.name);
    const section = add(main, "section");
    for (const [label, look] of looks) {
      const card = add(section, "a");
      card.setAttribute("href", `./?${new URLSearchParams({ ...look, theme: name })}`);
      const character = await createCharacter(card, { theme });
      character.freeze(1);
      character.show(look);
      add(card, "span", label);
    }
  }
  main.dataset.ready = "true";
}

fill().catch((error) => document.getElementById("note")?.replaceChildren(error.message));
