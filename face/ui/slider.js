/** A slider that follows the finger, then settles on what the device really did. */

import { element, input } from "./page.js";
import { command, on } from "./relay.js";

const SEND_EVERY_MS = 120;
const SETTLE_MS = 1500;

/** @param {"brightness" | "volume" | "mic_gain"} name */
export function slider(name) {
  const range = input(name);
  /** @type {number | null} */
  let real = null;
  let sending = 0;
  let settling = 0;

  const paint = (value = range.valueAsNumber) => {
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

  range.addEventListener("input", () => {
    paint();
    if (!sending) sending = setTimeout(send, SEND_EVERY_MS);
    clearTimeout(settling);
    settling = setTimeout(settle, SETTLE_MS);
  });

  on("controls", (controls) => {
    real = controls[name];
    range.parentElement?.toggleAttribute("hidden", real === null);
    if (!settling) paint(real ?? 0);
  });
}
