/** The page's link to the relay: events in, commands out. */

/** @import { Events } from "./types.js" */

import { toast } from "./notices.js";
import { params, reason } from "./page.js";
import { currentToken, keepToken } from "./pairing.js";

/** The relay sends something every 2 s, so this much silence means that it is frozen or gone. */
const SILENCE_MS = 5000;
const RETRY_MS = 1000;
const OF_ROOM = /** @type {const} */ (["room", "microphone", "audio", "flush", "gain"]);
const OF_TALK = /** @type {const} */ (["heard", "said", "unspoken", "reply", "speech", "voices", "turn", "history"]);
const NAMED = /** @type {const} */ (["controls", "timers", "agents", "touched", "refused", ...OF_TALK, ...OF_ROOM]);
/** An unnamed frame is known by a field. */
const UNNAMED = /** @type {const} */ ([
  ["state", "moment"],
  ["show", "show"],
  ["input_rms", "input"],
  ["mouth", "mouth"],
  ["stop", "mouth"],
]);

const events = new EventTarget();
let wantsSpeech = false;
/** What the stream asks for, to be a room. @type {object | null} */
let claim = null;
/** The node that the relay made of this tab. @type {string | undefined} */
let ownNode;
let awaitsAnswer = false;
let wasRefused = false;
let hangUp = () => {};

/** @template {keyof Events} Name @param {Name} name @param {(detail: Events[Name]) => void} listener */
export function on(name, listener) {
  events.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

/** @template {keyof Events} Name @param {Name} name @param {Events[Name]} detail */
export function emit(name, detail) {
  events.dispatchEvent(new CustomEvent(name, { detail }));
}

/** Relative, so that a proxy may serve the face under any path. @param {string} route */
export function address(route, extra = {}) {
  const fields = Object.entries({ token: currentToken(), node: ownNode ?? params.get("node"), ...extra });
  const given = /** @type {string[][]} */ (fields.filter(([, value]) => value));
  return given.length ? `${route}?${new URLSearchParams(given)}` : route;
}

/** Returns the answer, or throws an error that a person can read. @param {string} name @param {object} body */
export async function post(name, body = {}) {
  const answer = await fetch(address(`control/${name}`), {
    method: "POST",
    body: JSON.stringify(body),
    // The end of a recording must outlive a closing tab.
    keepalive: name === "ptt",
    signal: AbortSignal.timeout(SILENCE_MS),
  })
    .then((response) => response.json())
    .catch(() => ({ error: "The relay did not answer." }));
  if (!answer.ok) throw new Error(answer.error);
  return answer;
}

/** Shows a failure as a toast, and says whether it worked. @param {string} name @param {object} body */
export async function command(name, body = {}) {
  try {
    await post(name, body);
    return true;
  } catch (error) {
    toast(reason(error));
    return false;
  }
}

/** @param {boolean} wanted */
export function wantSpeech(wanted) {
  wantsSpeech = wanted;
  hangUp();
}

/** From the next connection on. @param {object | null} fields */
export function claimRoom(fields) {
  claim = fields;
}

export const reconnect = () => hangUp();

/** @param {boolean} awaited */
export function awaitAnswer(awaited) {
  const ended = awaitsAnswer && !awaited;
  awaitsAnswer = awaited;
  if (ended && rests()) hangUp();
}

/** A hidden page gives its stream back, unless it speaks, is a room or awaits an answer. */
const rests = () => document.hidden && !wantsSpeech && !claim && !awaitsAnswer;

/** Follow the relay for ever. Each new connection reads the settings again: a restart may change them. */
export async function follow() {
  document.addEventListener("visibilitychange", () => rests() && hangUp());
  for (;;) {
    let status = 0;
    let cause = "";
    try {
      const answer = await fetch(address("config"), { signal: AbortSignal.timeout(SILENCE_MS) });
      status = answer.status;
      if (answer.ok) {
        keepToken();
        emit("settings", await answer.json());
        let onPurpose = true;
        while (onPurpose && !rests()) onPurpose = await stream();
        if (!rests()) cause = await whyNoStream();
      } else cause = (await answer.json()).error;
    } catch (error) {
      console.debug("The relay did not answer:", error);
    }
    emit("closed", { status, cause });
    await new Promise((resolve) => {
      if (rests()) document.addEventListener("visibilitychange", resolve, { once: true });
      else setTimeout(resolve, RETRY_MS);
    });
  }
}

/** EventSource hides why it was refused, so this asks again and hangs up at once. */
async function whyNoStream() {
  if (!wasRefused) return "";
  const answer = await fetch(address("events"), { signal: AbortSignal.timeout(SILENCE_MS) });
  if (!answer.ok) return (await answer.json()).error;
  await answer.body?.cancel();
  return "";
}

/**
 * Resolves to true when we hang up, and to false when the stream breaks or falls silent.
 * EventSource's own retry would miss the silence, and gives up for good on a 503.
 * @returns {Promise<boolean>}
 */
function stream() {
  return new Promise((resolve) => {
    const source = new EventSource(address("events", { speak: wantsSpeech && "1", ...claim }));
    let watchdog = 0;
    const end = (onPurpose = false) => {
      clearTimeout(watchdog);
      wasRefused = source.readyState === EventSource.CLOSED;
      source.close();
      hangUp = () => {};
      ownNode = undefined;
      emit("hangup", null);
      resolve(onPurpose);
    };
    const alive = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENCE_MS);
    };
    hangUp = () => end(true);
    source.addEventListener("open", () => emit("opened", null));
    source.addEventListener("error", () => end());
    for (const name of ["pulse", "message", ...NAMED]) source.addEventListener(name, alive);
    source.addEventListener("room", (event) => {
      ownNode = JSON.parse(event.data).node;
    });
    for (const name of NAMED) source.addEventListener(name, (event) => emit(name, JSON.parse(event.data)));
    source.addEventListener("message", (event) => {
      const frame = JSON.parse(event.data);
      const kind = UNNAMED.find(([field]) => field in frame);
      if (kind) emit(kind[1], frame);
    });
    alive();
  });
}
