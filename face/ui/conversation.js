/** The conversation: every room's turns beside the character. While it is closed, nothing is drawn. */

/** @import { Turn } from "./types.js" */

import { access } from "./access.js";
import { edit } from "./ask.js";
import { isOpen, kept, trim, turns } from "./conversation-history.js";
import { awaited, discard, onOutbox, send, troubleWith, unsent } from "./conversation-outbox.js";
import { isFollowing, toLatest } from "./conversation-scroll.js";
import { drawTurn, drawUnsent, newRow } from "./conversation-turn.js";
import { announce } from "./notices.js";
import { element, params } from "./page.js";
import { command, on } from "./relay.js";

/** In the address, so that a reload keeps the view open, in this tab only. */
const FRAGMENT = "#conversation";

const view = element("conversation");
const opener = element("open-conversation");
/** What each row shows. @type {WeakMap<HTMLElement, Turn>} */
const drawn = new WeakMap();
/** This tab's asks, until their end has been told. @type {Set<string>} */
const untold = new Set();
let isLost = false;

/** Gives the list one row for each id, in order, and moves none that is in its place. @param {string} name @param {string[]} ids */
function rowsFor(name, ids) {
  const list = element(name);
  const wanted = new Set(ids);
  const rows = new Map(/** @type {HTMLElement[]} */ ([...list.children]).map((row) => [row.dataset.id ?? "", row]));
  for (const [id, row] of rows) if (!wanted.has(id)) row.remove();
  let next = list.firstElementChild;
  return ids.map((id) => {
    const row = rows.get(id) ?? newRow();
    if (!rows.has(id)) row.dataset.id = id;
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next);
    return row;
  });
}

/** @param {Turn} turn @returns {Record<string, () => void>} */
function actionsFor(turn) {
  // An edited text is a new ask, so one that may have run would run twice.
  const didFail = turn.state === "failed" && !turn.in_doubt;
  return didFail && turn.text && !access.viewOnly ? { Edit: () => edit(turn.text) } : {};
}

function drawTurns() {
  const all = [...turns.values()];
  rowsFor("turns", [...turns.keys()]).forEach((row, index) => {
    const turn = all[index];
    if (drawn.get(row) !== turn) drawTurn(row, turn, actionsFor(turn));
    drawn.set(row, turn);
  });
}

function drawOutbox() {
  const asks = access.viewOnly ? [] : unsent().filter(({ id }) => !turns.has(id));
  const ids = asks.map(({ id }) => id);
  rowsFor("unsent", ids).forEach((row, index) => {
    const ask = asks[index];
    const actions = { "Send again": () => send(ask), Discard: () => discard(ask.id) };
    drawUnsent(row, ask, troubleWith(ask.id), actions);
  });
  return asks.length;
}

function draw() {
  if (view.hidden || isFollowing()) trim();
  if (view.hidden) return;
  drawTurns();
  const isEmpty = drawOutbox() + turns.size === 0;
  const nothing = kept.limit ? "Nothing has been said yet." : "No history is kept. New turns stay until you reload.";
  element("no-turns").textContent = isEmpty && kept.limit !== null ? nothing : "";
  element("conversation-trouble").textContent = isLost ? "No connection. What you type is kept." : kept.trouble;
  element("clear-history").hidden = !access.mayControl || !turns.size;
  if (element("clear-history").hidden) element("clearing").hidden = true;
  view.toggleAttribute("data-lost", isLost);
}

/** @param {boolean} wanted */
function show(wanted) {
  view.hidden = !wanted;
  document.body.toggleAttribute("data-conversing", wanted);
  element("clearing").hidden = true;
  opener.removeAttribute("data-unread");
  // Even hidden rows would be searched for each `:has()` of the page's styles.
  if (!wanted) element("turns").replaceChildren();
  draw();
  toLatest();
}

/** @param {boolean} wanted */
function choose(wanted) {
  history.replaceState(null, "", Object.assign(new URL(location.href), { hash: wanted ? FRAGMENT : "" }));
  show(wanted);
  // On a touch screen, a focused box would raise the keyboard over what the person came to read.
  const types = !access.viewOnly && matchMedia("(pointer: fine)").matches;
  (wanted ? element(types ? "ask-text" : "close-conversation") : opener).focus();
}

function tellOfEndings() {
  for (const id of awaited) untold.add(id);
  for (const id of untold) {
    const turn = turns.get(id);
    if (turn ? isOpen(turn) : awaited.has(id)) continue;
    untold.delete(id);
    announce(turn ? turn.error || turn.answer : troubleWith(id));
    opener.toggleAttribute("data-unread", Boolean(view.hidden));
  }
}

/** @param {boolean} wanted */
function askToClear(wanted) {
  element("clearing").hidden = !wanted;
  element(wanted ? "clear-no" : "close-conversation").focus();
}

opener.addEventListener("click", () => choose(true));
element("close-conversation").addEventListener("click", () => choose(false));
element("ask").addEventListener("asked", toLatest);
element("clear-history").addEventListener("click", () => askToClear(true));
element("clear-no").addEventListener("click", () => askToClear(false));
element("clear-yes").addEventListener("click", () => {
  askToClear(false);
  command("history", { action: "clear" });
});
// In the capture phase, to see the stage before the same key closes it.
addEventListener(
  "keydown",
  ({ key, isComposing }) => {
    if (key !== "Escape" || isComposing || view.hidden) return;
    if (!element("stage").offsetParent && !document.querySelector("dialog[open]")) choose(false);
  },
  true,
);

// The outbox reports each change of the history too, once it has taken account of it.
onOutbox(() => {
  tellOfEndings();
  draw();
});

on("settings", ({ persona }) => {
  element("conversation-name").textContent = persona.name;
  opener.hidden = params.get("view") === "1";
  element("close-conversation").hidden = opener.hidden;
  if (view.hidden && location.hash === FRAGMENT) show(true);
});

on("moment", ({ state }) => {
  if (isLost === (state === "lost") && element("clear-history").hidden !== access.mayControl) return;
  isLost = state === "lost";
  draw();
});

on("closed", ({ status }) => {
  if (status !== 401) return;
  opener.hidden = true;
  show(false);
});
