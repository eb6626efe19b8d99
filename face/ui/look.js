/** Puts the character on the page, and keeps the words under it in step with its look. */

/** @import { Character, Events, Moment, Settings } from "./types.js" */

import { createCharacter, loadTheme } from "../rig/character.js";
import { expressionOf } from "../rig/looks.js";
import { announce, toast } from "./notices.js";
import { element, params, reason } from "./page.js";
import { on } from "./relay.js";

/** @type {Moment} */
export const LOST = { state: "lost", expression: "idle", mood: "neutral", status: "no connection" };

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30000;

/** @type {Character | undefined} */
let character;
/** @type {Settings | undefined} */
let settings;
let moment = LOST;
let wearing = "";
/** A room moves the mouth by the sound that it plays. */
let isRoom = false;
let dressing = Promise.resolve();
/** Why the last change failed. It is said once, however often it is tried. */
let trouble = "";
let retryMs = FIRST_RETRY_MS;
let retryTimer = 0;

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
async function wear(name) {
  if (name === wearing) return;
  const theme = await loadTheme(name);
  document.documentElement.style.setProperty("--night", theme.colors.background);
  character?.destroy();
  character = undefined;
  wearing = "";
  character = await createCharacter(element("character"), { theme, seed: params.has("t") ? 1 : Date.now() % 1e6 });
  character.onLook = describe;
  wearing = name;
}

/** @param {string} name */
async function change(name) {
  clearTimeout(retryTimer);
  try {
    await wear(name);
    [trouble, retryMs] = ["", FIRST_RETRY_MS];
  } catch (error) {
    if (reason(error) !== trouble) toast(`The face did not load: ${reason(error)}`);
    trouble = reason(error);
    // Any face is better than none while we wait. If this fails too, the next try covers it.
    if (!character && name !== "default") await wear("default").catch(console.debug);
    retryTimer = setTimeout(dress, retryMs);
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }
  if (settings) character?.setPalette(settings);
  character?.show(moment);
  if (params.has("t")) character?.freeze(Number(params.get("t")) || 0);
}

/** Wear the theme that the address or the settings name. One change waits for the last. */
export function dress() {
  const asked = params.get("theme")?.match(/^[\w-]+$/)?.[0];
  const name = asked ?? settings?.theme_url ?? settings?.theme ?? "default";
  dressing = dressing.then(() => change(name)).catch(console.error);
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
