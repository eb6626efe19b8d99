/** Hold to talk. The hold is a lease, so the node stops by itself if this page dies. */

import { access } from "./access.js";
import { toast } from "./notices.js";
import { element } from "./page.js";
import { command, on } from "./relay.js";

const LEASE_SECONDS = 3;
const RENEW_MS = 1000;

const button = element("talk");
let canListen = false;
let isMutedBySystem = false;
let renewal = 0;
let isStarting = false;
/** Someone who moves about with Tab expects the space bar to press the button that they are on. */
let isTabbing = false;

async function renew() {
  if (isStarting) return;
  isStarting = true;
  const worked = await command("ptt", { action: "start", ttl: LEASE_SECONDS });
  isStarting = false;
  // After a release, this start may have overtaken the stop.
  if (!renewal && worked) command("ptt", { action: "stop" });
  else if (!worked) release();
}

function hold() {
  if (renewal || button.hidden) return;
  if (button.dataset.muted === "true") return toast("The microphone is muted.");
  if (isMutedBySystem) return toast("The system has muted the microphone. Unmute it in the sound settings.");
  button.ariaPressed = "true";
  renewal = setInterval(renew, RENEW_MS);
  renew();
}

function release() {
  if (!renewal) return;
  clearInterval(renewal);
  renewal = 0;
  button.ariaPressed = "false";
  command("ptt", { action: "stop" });
}

function offer() {
  button.hidden = !(canListen && access.mayControl);
  if (button.hidden) release();
}

/** @param {KeyboardEvent} event */
function isTalkKey({ code, target }) {
  if (code !== "Space" || button.hidden || !(target instanceof Element)) return false;
  if (target.closest("input, dialog[open]")) return false;
  return !isTabbing || target === button || target === document.body;
}

button.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  button.setPointerCapture(event.pointerId);
  hold();
});
button.addEventListener("contextmenu", (event) => event.preventDefault());
for (const name of ["pointerup", "pointercancel", "lostpointercapture"]) button.addEventListener(name, release);
for (const name of ["blur", "pagehide"]) addEventListener(name, release);
document.addEventListener("visibilitychange", release);

addEventListener("pointerdown", () => {
  isTabbing = false;
});
addEventListener("keydown", (event) => {
  isTabbing ||= event.key === "Tab";
  if (!isTalkKey(event)) return;
  event.preventDefault();
  if (!event.repeat) hold();
});
addEventListener("keyup", (event) => {
  if (isTalkKey(event)) event.preventDefault();
  if (event.code === "Space") release();
});

on("moment", offer);
on("controls", ({ abilities, listening, mic_muted, system_muted }) => {
  isMutedBySystem = system_muted.includes("microphone");
  canListen = abilities.includes("listen");
  Object.assign(button.dataset, { listening, muted: mic_muted });
  element("talk-icon").setAttribute("href", mic_muted || isMutedBySystem ? "#i-muted" : "#i-mic");
  offer();
});
