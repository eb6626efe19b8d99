/** What was typed here and has no turn yet. Each keeps its id, so sending it again cannot run it twice. */

/** @import { Unsent } from "./types.js" */

import { isOpen, kept, onHistory, turns } from "./conversation-history.js";
import { reason, recall, remember } from "./page.js";
import { awaitAnswer, post } from "./relay.js";

const ACKNOWLEDGE_MS = 5000;
const UNCONFIRMED = "This may not have arrived.";

/** The asks of this tab that have not ended. @type {Set<string>} */
export const awaited = new Set();
/** Why each is still here. Empty while it is on its way. @type {Map<string, string>} */
const troubles = new Map();
/** @type {(() => void)[]} */
const listeners = [];
let held = stored() ?? [];
let isStored = true;

/** @returns {Unsent[] | null} */
function stored() {
  try {
    const { version, asks } = JSON.parse(recall("outbox") ?? "");
    return version === 1 && Array.isArray(asks) ? asks : null;
  } catch {
    return null;
  }
}

/** Storage comes first, since other tabs share it. */
export const unsent = () => (isStored && stored()) || held;
/** @param {string} id */
export const troubleWith = (id) => troubles.get(id) ?? UNCONFIRMED;
/** @param {() => void} listener */
export const onOutbox = (listener) => listeners.push(listener);

function tell() {
  for (const listener of listeners) listener();
  // With no history to read later, a hidden tab must hear its answer out.
  awaitAnswer(!kept.limit && awaited.size > 0);
}

/** @param {Unsent[]} asks */
function keep(asks) {
  held = asks;
  isStored = remember("outbox", JSON.stringify({ version: 1, asks }));
}

/** @param {string} id */
export function discard(id) {
  keep(unsent().filter((ask) => ask.id !== id));
  troubles.delete(id);
  tell();
}

/** @param {string} id @param {string} trouble */
function fail(id, trouble) {
  if (troubles.get(id) !== "") return;
  troubles.set(id, trouble);
  awaited.delete(id);
  tell();
}

/** @param {Unsent} ask */
export async function send({ id, at, text }) {
  if (troubles.get(id) === "") return;
  if (!unsent().some((ask) => ask.id === id)) keep([...unsent(), { id, at, text }]);
  troubles.set(id, "");
  awaited.add(id);
  tell();
  try {
    // With `keep`, a relay that restarts in mid-answer still gets the whole of it.
    await post("ask", { id, text, keep: true });
    setTimeout(() => fail(id, "This was sent, but no answer has come."), ACKNOWLEDGE_MS);
  } catch (error) {
    fail(id, reason(error));
  }
}

/** @param {string} text */
export function ask(text) {
  // randomUUID needs HTTPS, which a tablet on the home network may lack.
  const id = `face-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  // Typing it out once more is sending it again.
  send(unsent().find((each) => each.text === text) ?? { id, at: Date.now() / 1000, text });
}

onHistory(() => {
  const asks = unsent();
  const arrived = asks.filter(({ id }) => turns.has(id));
  if (arrived.length) keep(asks.filter((each) => !arrived.includes(each)));
  for (const id of troubles.keys()) if (turns.has(id)) troubles.delete(id);
  for (const id of awaited) {
    const turn = turns.get(id);
    if (turn ? !isOpen(turn) : !troubles.has(id)) awaited.delete(id);
  }
  tell();
});
addEventListener("storage", tell);
