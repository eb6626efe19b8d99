/** Passing words: a toast for the eye, a live region for screen readers. */

import { element } from "./page.js";

const TOAST_MS = 5000;
const LINES_KEPT = 5;
const note = element("toast");
let timer = 0;

// A lost connection closes the panel, and must not take the word of what failed with it.
document.addEventListener("close", () => note.closest("dialog:not([open])") && document.body.append(note), true);

/** @param {string} text */
export function toast(text) {
  // Whatever is outside an open dialog lies behind it.
  (document.querySelector("dialog[open]") ?? document.body).append(note);
  note.textContent = text;
  note.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => {
    note.hidden = true;
  }, TOAST_MS);
}

/** @param {string} text */
export function announce(text) {
  const log = element("announcer");
  if (log.lastChild?.textContent === text) return;
  log.append(Object.assign(document.createElement("p"), { textContent: text }));
  if (log.children.length > LINES_KEPT) log.firstChild?.remove();
}
