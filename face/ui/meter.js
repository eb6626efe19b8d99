/** The microphone's level, in decibels below full scale. It flows only while someone looks. */

import { dialog, element, input } from "./page.js";
import { on, post } from "./relay.js";

const SEGMENTS = 30;
const FLOOR_DB = -60;
const AMBER_DB = -18;
const RED_DB = -6;
const CLIPS_AT = 0.99;
const STALE_MS = 1000;
const WATCH_EVERY_MS = 4000;

const clip = input("clip");
const segments = Array.from({ length: SEGMENTS }, (_, index) => {
  const decibels = FLOOR_DB * (1 - index / SEGMENTS);
  const className = decibels >= RED_DB ? "red" : decibels >= AMBER_DB ? "amber" : "green";
  return Object.assign(document.createElement("i"), { className });
});
let staleness = 0;

/** @param {number} share */
const segmentsFor = (share) => Math.ceil(SEGMENTS * (1 - (20 * Math.log10(Math.min(share, 1))) / FLOOR_DB));

function paint(rms = 0, peak = 0) {
  for (const [index, segment] of segments.entries()) {
    segment.classList.toggle("lit", index < segmentsFor(rms) || index === segmentsFor(peak) - 1);
  }
}

export function watchMicrophone() {
  if (!dialog("panel").open || element("meter").hidden || document.hidden) return;
  // A failure shows as a dark meter, and the next watch tries again.
  post("watch").catch(() => paint());
}

element("meter-bar").append(...segments);
setInterval(watchMicrophone, WATCH_EVERY_MS);
clip.addEventListener("click", () => {
  clip.disabled = true;
});

on("input", ({ input_rms, input_peak }) => {
  if (!dialog("panel").open) return;
  paint(input_rms, input_peak);
  if (input_peak >= CLIPS_AT) clip.disabled = false;
  clearTimeout(staleness);
  staleness = setTimeout(paint, STALE_MS);
});
