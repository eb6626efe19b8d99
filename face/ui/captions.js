/** What was heard and what is said, a couple of lines at a time. */

import { announce } from "./notices.js";
import { element, params } from "./page.js";
import { on } from "./relay.js";

/** Up to 90 characters that end at a space, where the script has spaces. */
const PAGE = /\S.{0,89}(?=\s|$)|\S{1,90}/gsu;
const MS_A_CHARACTER = 65;
const LINGER_MS = 3000;

const caption = element("caption");
let enabled = false;
let timer = 0;

/** @param {string[]} pages */
function turn([page = "", ...rest]) {
  clearTimeout(timer);
  caption.textContent = page;
  caption.hidden = !page;
  if (page) timer = setTimeout(() => turn(rest), page.length * MS_A_CHARACTER + (rest.length ? 0 : LINGER_MS));
}

for (const kind of /** @type {const} */ (["heard", "said"])) {
  on(kind, ({ text }) => {
    if (!enabled) return;
    caption.dataset.kind = kind;
    turn(text.match(PAGE) ?? []);
    announce(`${kind}: ${text}`);
  });
}

on("settings", (settings) => {
  enabled = params.has("captions") ? params.get("captions") !== "0" : settings.captions;
});
on("mouth", ({ stop }) => stop && caption.dataset.kind === "said" && turn([]));
on("moment", ({ state }) => state === "lost" && turn([]));
