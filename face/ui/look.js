/** Puts the character on the page, and keeps the words under it in step with its look. */

/** @import { Character, Events, Moment, Settings } from "./types.js" */

import { createCharacter, loadTheme } from "../rig/character.js";
import { expressionOf } from "../rig/looks.js";
import { announce, toast } from "./notices.js";
import { element, params, reason } from "./page.js";
import { on } from "./relay.js";
import { askedInAddress, locate, picked } from "./wardrobe.js";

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
/** @type {Promise<unknown>} */
let dressing = Promise.resolve();
/** Why the last change failed. It is said once, however often it is tried. */
let trouble = "";
let retryMs = FIRST_RETRY_MS;
let retryTimer = 0;

export const currentCharacter = () => character;
export const dressTrouble = () => trouble;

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

/** The old character stays until the new one is whole.
 * @param {string} id or "" for the one in the settings @param {string} source */
async function wear(id, source) {
  if (source !== wearing) {
    const theme = await loadTheme(source);
    const next = await createCharacter(element("character"), { theme, seed: params.has("t") ? 1 : Date.now() % 1e6 });
    character?.destroy();
    character = next;
    character.onLook = describe;
    wearing = source;
    element("character").querySelector("svg.rig")?.setAttribute("id", "rig");
    document.documentElement.style.setProperty("--night", theme.colors.background);
  }
  element("character").dataset.worn = id;
}

const wearConfigured = () => wear("", settings?.theme_url ?? settings?.theme ?? "default");

/** @param {string} cause */
function report(cause) {
  if (cause && cause !== trouble) toast(`The face did not load: ${cause}`);
  trouble = cause;
}

/** Says whether the wanted character is now on the face. */
async function change() {
  clearTimeout(retryTimer);
  // A pick waits for the relay, which alone knows where its character is.
  const wanted = askedInAddress() ?? (settings && picked());
  let isWorn = true;
  try {
    await (wanted ? wear(wanted, await locate(wanted)) : wearConfigured());
    report((!wanted && settings?.theme_problem) || "");
    retryMs = FIRST_RETRY_MS;
  } catch (error) {
    isWorn = false;
    report(reason(error));
    // Any face is better than none while we wait. If these fail too, the next try covers it.
    if (wanted && (!character || wearing === "default")) await wearConfigured().catch(console.debug);
    if (!character) await wear("default", "default").catch(console.debug);
    retryTimer = setTimeout(dress, retryMs);
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }
  if (settings) character?.setPalette(settings);
  character?.show(moment);
  if (params.has("t")) character?.freeze(Number(params.get("t")) || 0);
  return isWorn;
}

/** Wear the character that the address, this screen's pick or the settings name. One change waits for the last. */
export function dress() {
  dressing = dressing.then(change).catch(console.error);
  return dressing;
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
