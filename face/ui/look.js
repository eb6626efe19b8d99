/** Puts the character on the page, and keeps the words under it in step with its look. */

/** @import { Character, Events, Moment, Settings } from "./types.js" */

import { createCharacter, loadTheme } from "../rig/character.js";
import { expressionOf } from "../rig/looks.js";
import { announce, toast } from "./notices.js";
import { element, params, reason } from "./page.js";
import { on } from "./relay.js";

/** @type {Moment} */
export const LOST = { state: "lost", expression: "idle", mood: "neutral", status: "no connection" };

/** @type {Character | undefined} */
let character;
/** @type {Settings | undefined} */
let settings;
let moment = LOST;
let wearing = "";
/** A room moves the mouth by the sound that it plays. */
let isRoom = false;
let dressing = Promise.resolve();

export const currentCharacter = () => character;

/** @param {Events["mouth"]} speech */
export function moveMouth(speech) {
  character?.hear(speech);
}

/** @param {Moment} look */
function describe(look) {
  const { state, mood, status } = look;
  // A screen reader must not find an old state either.
  if (state === "lost" && document.body.dataset.state !== "lost") element("announcer").replaceChildren();
  Object.assign(document.body.dataset, { state, expression: expressionOf(look), mood });
  element("wordmark").textContent = status;
  if (character) document.body.style.setProperty("--accent", character.accent);
  announce(state === "working" || state === "lost" ? status : `${settings?.persona.name ?? "The face"}: ${state}`);
}

/** @param {string} name */
async function change(name) {
  if (name !== wearing) {
    wearing = name;
    const theme = await loadTheme(name).catch((error) => {
      toast(`The theme did not load: ${reason(error)}`);
      wearing = "default";
      return loadTheme("default");
    });
    document.documentElement.style.setProperty("--night", theme.colors.background);
    character?.destroy();
    character = undefined;
    character = await createCharacter(element("character"), { theme, seed: params.has("t") ? 1 : Date.now() % 1e6 });
    character.onLook = describe;
  }
  if (settings) character?.setPalette(settings);
  character?.show(moment);
  if (params.has("t")) character?.freeze(Number(params.get("t")) || 0);
}

/** Wear the theme that the address or the settings name. One change waits for the last. */
export function dress() {
  const asked = params.get("theme")?.match(/^[\w-]+$/)?.[0];
  const name = asked ?? settings?.theme_url ?? settings?.theme ?? "default";
  dressing = dressing
    .then(() => change(name))
    .catch((error) => {
      wearing = "";
      toast(`The face did not load: ${reason(error)}`);
    });
}

on("settings", (given) => {
  settings = given;
  document.title = given.persona.name;
  element("demo").hidden = !given.demo;
  dress();
});

on("moment", (given) => {
  moment = given.state === "lost" ? LOST : given;
  if (character) character.show(moment);
  else describe(moment);
  if (moment === LOST) moveMouth({ stop: true });
});

on("closed", () => wearing || dress());
on("mouth", (speech) => isRoom || moveMouth(speech));
on("room", ({ session }) => {
  isRoom = Boolean(session);
});
on("hangup", () => {
  isRoom = false;
});
