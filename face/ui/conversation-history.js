/** This page's copy of the history: read whole on each connection, then kept up by events. */

/** @import { Turn } from "./types.js" */

import { reason } from "./page.js";
import { address, on } from "./relay.js";

const PATIENCE_MS = 20_000;
const RETRY_MS = 1000;
/** What an open page holds where the relay keeps fewer. */
const LEAST_HELD = 200;
const MISSED = "The connection was lost before the answer ended.";

/** Oldest first. A turn that changes is replaced, never edited. @type {Map<string, Turn>} */
export const turns = new Map();
/** `limit` is null until the history has been read. @type {{limit: number | null, trouble: string}} */
export const kept = { limit: null, trouble: "" };

/** @type {(() => void)[]} */
const listeners = [];
/** What has come by event since the reading began, and so may be newer than it. @type {Map<string, Turn>} */
let fresh = new Map();
let reading = new AbortController();
let retry = 0;

/** @param {() => void} listener */
export const onHistory = (listener) => listeners.push(listener);
/** @param {Turn} turn */
export const isOpen = ({ state }) => state === "waiting" || state === "answering";

function tell() {
  for (const listener of listeners) listener();
}

/** For the view to call while nobody reads the old turns. */
export function trim() {
  for (const id of [...turns.keys()].slice(0, -Math.max(kept.limit ?? 0, LEAST_HELD))) {
    turns.delete(id);
    fresh.delete(id);
  }
}

/** @param {{limit: number, turns: Turn[]}} served */
function adopt(served) {
  /** @type {(turn: Turn) => Turn} */
  const cutShort = (turn) => (isOpen(turn) ? { ...turn, state: "failed", error: MISSED, in_doubt: true } : turn);
  const own = served.limit ? [] : [...turns.values()].map(cutShort);
  turns.clear();
  for (const turn of [...own, ...served.turns]) turns.set(turn.id, turn);
  for (const turn of fresh.values()) if (turn.rev >= (turns.get(turn.id)?.rev ?? 0)) turns.set(turn.id, turn);
  Object.assign(kept, { limit: served.limit, trouble: "" });
}

function stopReading() {
  reading.abort();
  clearTimeout(retry);
}

async function read() {
  stopReading();
  const mine = new AbortController();
  reading = mine;
  fresh = new Map();
  const overdue = setTimeout(() => reading === mine && !mine.signal.aborted && read(), PATIENCE_MS);
  try {
    const answer = await fetch(address("history.json"), { signal: mine.signal });
    const served = await answer.json();
    if (!answer.ok) throw new Error(served.error);
    adopt(served);
  } catch (error) {
    if (mine.signal.aborted) return;
    kept.trouble = `The history did not load: ${reason(error)}`;
    retry = setTimeout(read, RETRY_MS);
  } finally {
    clearTimeout(overdue);
  }
  tell();
}

on("opened", read);
on("hangup", stopReading);

on("turn", (turn) => {
  fresh.set(turn.id, turn);
  turns.set(turn.id, turn);
  tell();
});

on("history", () => {
  turns.clear();
  tell();
  read();
});

on("closed", ({ status }) => {
  if (status !== 401) return;
  turns.clear();
  tell();
});
