/** A slider that follows the finger, then settles on what the device really did. */

import { element, input } from "./page.js";
import { command, on } from "./relay.js";

const SEND_EVERY_MS = 120;
const SETTLE_MS = 1500;
/** A finger that has moved less than this has not yet shown whether it slides or scrolls. */
const SLOP_PX = 10;

/** @param {"brightness" | "volume" | "mic_gain"} name */
export function slider(name) {
  const range = input(name);
  /** @type {number | null} */
  let real = null;
  let sending = 0;
  let settling = 0;
  let shown = 0;
  /** A finger that is not known to slide, and the value under it. @type {{x: number, y: number, value?: number, scrolls?: boolean} | null} */
  let finger = null;

  const paint = (value = range.valueAsNumber) => {
    shown = value;
    range.valueAsNumber = value;
    range.style.setProperty("--filled", `${(100 * value) / Number(range.max)}%`);
    element(`${name}-value`).textContent = `${value}%`;
  };
  const send = () => {
    sending = 0;
    command(name, { value: range.valueAsNumber });
  };
  const settle = () => {
    settling = range.matches(":active") ? setTimeout(settle, SETTLE_MS) : 0;
    if (!settling) paint(real ?? 0);
  };

  /** @param {number} value */
  const turn = (value) => {
    paint(value);
    if (!sending) sending = setTimeout(send, SEND_EVERY_MS);
    clearTimeout(settling);
    settling = setTimeout(settle, SETTLE_MS);
  };
  const obeyFinger = () => {
    const value = finger?.value;
    finger = null;
    if (value !== undefined) turn(value);
  };

  // The browser moves the thumb as soon as a finger lands, even one that goes on to scroll the panel.
  range.addEventListener("input", () => {
    if (!finger) return turn(range.valueAsNumber);
    finger.value = range.valueAsNumber;
    paint(shown);
  });
  range.addEventListener("pointerdown", ({ pointerType, clientX, clientY }) => {
    finger = pointerType === "mouse" ? null : { x: clientX, y: clientY };
  });
  range.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!finger || finger.scrolls) return;
    const [across, down] = [Math.abs(clientX - finger.x), Math.abs(clientY - finger.y)];
    if (Math.max(across, down) < SLOP_PX) return;
    if (across > down) obeyFinger();
    else finger.scrolls = true;
  });
  range.addEventListener("pointerup", () => finger?.scrolls || obeyFinger());
  range.addEventListener("pointercancel", () => finger && Object.assign(finger, { scrolls: true }));
  for (const end of ["touchend", "touchcancel", "keydown"]) {
    range.addEventListener(end, () => {
      finger = null;
    });
  }

  on("controls", (controls) => {
    real = controls[name];
    range.parentElement?.toggleAttribute("hidden", real === null);
    if (!settling) paint(real ?? 0);
  });
}
