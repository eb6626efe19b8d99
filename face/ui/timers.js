/** The house's timers. The relay says what is left of each, so this device's date and time play no part. */

/** @import { Timer } from "./types.js" */

import { access } from "./access.js";
import { announce } from "./notices.js";
import { element } from "./page.js";
import { command, on } from "./relay.js";

const MOST_SHOWN = 4;
const HOUR = 3600;
const KINDS = { timer: "Timer", alarm: "Alarm", reminder: "Reminder" };
const list = element("timers");
const template = /** @type {HTMLTemplateElement} */ (element("timer"));

/** @type {Timer[]} */
let timers = [];
let heardAt = 0;
let nextTick = 0;

/** Whether a touch anywhere ends the ringing. It does so with no broker too. */
export const isTouchAwaited = () => !access.viewOnly && timers.some(({ state }) => state === "ringing");

/** @param {Timer} timer */
const nameOf = ({ name, text, kind }) => name || text || KINDS[kind];

/** @param {Timer} timer */
const leftOf = ({ state, left }) =>
  state === "running" ? Math.max(0, left - (performance.now() - heardAt) / 1000) : left;

/** @param {Timer} timer */
function clockOf(timer) {
  const left = Math.ceil(leftOf(timer));
  if (timer.at && (left > HOUR || timer.state === "ringing")) return timer.at;
  const two = (/** @type {number} */ count) => String(Math.floor(count) % 60).padStart(2, "0");
  const start = left < HOUR ? Math.floor(left / 60) : `${Math.floor(left / HOUR)}:${two(left / 60)}`;
  return `${start}:${two(left)}`;
}

/** @param {Timer} timer */
function row(timer) {
  const item = /** @type {HTMLElement} */ (template.content.firstElementChild?.cloneNode(true));
  const icon = timer.state === "paused" ? "pause" : timer.state === "ringing" || timer.at ? "bell" : "timer";
  item.dataset.timer = timer.state;
  item.querySelector("use")?.setAttribute("href", `#i-${icon}`);
  item.querySelector(".name")?.append(nameOf(timer));
  item.querySelector(".note")?.append(timer.state === "paused" ? "paused" : "");
  return item;
}

/** Wakes only when a figure changes, and never while nothing runs. */
function tick() {
  clearTimeout(nextTick);
  const shown = timers.slice(0, MOST_SHOWN);
  list.querySelectorAll(".clock").forEach((clock, place) => {
    const text = clockOf(/** @type {Timer} */ (shown[place]));
    if (clock.textContent !== text) clock.textContent = text;
  });
  const waits = shown
    .filter((timer) => timer.state === "running" && leftOf(timer) > 0)
    .map((timer) => (timer.at && leftOf(timer) > HOUR ? Math.min(HOUR, leftOf(timer) - HOUR) : leftOf(timer) % 1));
  if (waits.length) nextTick = setTimeout(tick, Math.min(...waits) * 1000 + 10);
}

/** @param {Timer[]} given In the order in which they show. */
function show(given) {
  const rang = new Set(timers.filter(({ state }) => state === "ringing").map(({ id }) => id));
  timers = given;
  heardAt = performance.now();
  for (const timer of timers)
    if (timer.state === "ringing" && !rang.has(timer.id)) announce(`${nameOf(timer)}: ringing`);
  list.hidden = !timers.length;
  element("timer-list").replaceChildren(...timers.slice(0, MOST_SHOWN).map(row));
  element("more-timers").textContent = timers.length > MOST_SHOWN ? `+${timers.length - MOST_SHOWN} more` : "";
  element("end-ringing").hidden = !isTouchAwaited();
  tick();
}

on("timers", (given) => show(given.timers));
// Without the relay, nothing says whether they still run. A new stream starts with them, if there are any.
on("hangup", () => timers.length && show([]));

const endRinging = () => isTouchAwaited() && command("touch", { zone: "nose" });
element("character").addEventListener("pointerdown", endRinging);
list.addEventListener("click", endRinging);
