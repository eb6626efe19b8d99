/** The face reacts to a touch at once, then tells the other bodies. */

import { access } from "./access.js";
import { currentCharacter } from "./look.js";
import { element } from "./page.js";
import { command, on } from "./relay.js";
import { isTouchAwaited } from "./timers.js";

const DOUBLE_TAP_MS = 320;
const ECHO_MS = 2000;

let lastTap = -Infinity;
/** Our own touches come back from the broker, and must not play twice. @type {{zone: string, at: number}[]} */
let sent = [];

element("character").addEventListener("pointerdown", (event) => {
  const spot = event.button === 0 && currentCharacter()?.zoneAt(event.clientX, event.clientY);
  if (!spot || isTouchAwaited()) return;
  const isDouble = event.timeStamp - lastTap <= DOUBLE_TAP_MS;
  lastTap = isDouble ? -Infinity : event.timeStamp;
  const zone = isDouble ? "double_tap" : spot;
  currentCharacter()?.touch(zone);
  if (!access.mayControl) return;
  sent.push({ zone, at: performance.now() });
  command("touch", { zone });
});

on("touched", ({ zone }) => {
  sent = sent.filter(({ at }) => performance.now() - at < ECHO_MS);
  const own = sent.findIndex((touch) => touch.zone === zone);
  if (own < 0) currentCharacter()?.touch(zone);
  else sent.splice(own, 1);
});
