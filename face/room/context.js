/** The room's one AudioContext, kept running. */

import { room, update, watch } from "./state.js";

const CHECK_MS = 500;
/** A browser lets a page play once its microphone is open, so a touch is not asked for at once. */
const CHECKS_BEFORE_TOUCH = 5;
/** After a sleep or a change of device, a context may say that it runs while its clock stands still. */
const CHECKS_BEFORE_RENEWAL = 8;
const RUNNING = { needsTouch: false, isDeaf: false };

/** @type {AudioContext | null} */
let context = null;
let timer = 0;
let lastTime = 0;
let stillChecks = 0;
let deafChecks = 0;

/** Tells of a `change` when the context has been replaced. */
export const renewals = new EventTarget();

export function audioContext() {
  if (context) return context;
  // At the device's own rate: Firefox takes a microphone at no other, and iOS distorts.
  // The smallest buffers that it offers, since a spoken turn waits for them on the way in and on the way out.
  context = new AudioContext({ latencyHint: 0 });
  context.addEventListener("statechange", () => {
    if (context?.state !== "running") return;
    stillChecks = 0;
    update(RUNNING);
  });
  timer = setInterval(check, CHECK_MS);
  return context;
}

export function resume() {
  if (context && context.state !== "running") context.resume().catch((error) => console.debug("No sound yet:", error));
}

function close() {
  clearInterval(timer);
  context?.close();
  context = null;
  lastTime = stillChecks = 0;
}

function check() {
  const { currentTime, state } = audioContext();
  stillChecks = currentTime === lastTime ? stillChecks + 1 : 0;
  lastTime = currentTime;
  deafChecks = state !== "running" && room.isMicrophoneOpen ? deafChecks + 1 : 0;
  if (state !== "running") {
    resume();
    if (stillChecks >= CHECKS_BEFORE_TOUCH) update({ needsTouch: true });
    if (deafChecks >= CHECKS_BEFORE_TOUCH) update({ isDeaf: true });
  } else if (stillChecks >= CHECKS_BEFORE_RENEWAL) {
    close();
    audioContext();
    renewals.dispatchEvent(new Event("change"));
  } else update(RUNNING);
}

/** The moment on the context's clock that is leaving the loudspeaker. */
export function heardTime() {
  const { currentTime, baseLatency, outputLatency } = audioContext();
  const { contextTime = 0, performanceTime = 0 } = audioContext().getOutputTimestamp();
  const stamped = contextTime + (performance.now() - performanceTime) / 1000;
  // There is no stamp before the first sound, and Safari's can be far off.
  const isSound = contextTime > 0 && stamped <= currentTime && stamped > currentTime - 1;
  return isSound ? stamped : currentTime - baseLatency - (outputLatency || 0);
}

// Safari counts the end of a touch, and not its start.
for (const name of ["touchend", "click", "keydown", "visibilitychange"]) document.addEventListener(name, resume, true);

// It outlasts a lost connection, since a new one might need another touch.
watch(() => {
  if (room.session) audioContext();
  else if (context && (!room.name || room.isReplaced)) {
    close();
    update(RUNNING);
  }
});
