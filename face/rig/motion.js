/** The layers of motion. Each is a function of time and a seed alone, so any moment can be drawn again. */

/** @typedef {import("./looks.js").Pose} Pose */

const BLEND_SECONDS = 0.3;
const BLINK_SLOT = 3.6;
const GAZE_SLOT = 1.7;

/** @param {number} value */
export const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));
/** @param {number} from @param {number} to @param {number} share */
export const mix = (from, to, share) => from + (to - from) * share;
/** @param {number} share */
export const ease = (share) => 1 - (1 - clamp(share)) ** 3;
/** @param {number} time @param {number} period */
export const wave = (time, period) => Math.sin((2 * Math.PI * time) / period);

/** A repeatable number from 0 to 1. @param {number} seed @param {number} index */
export function random(seed, index) {
  let bits = Math.imul(seed + 1, 0x9e3779b1) ^ Math.imul(index + 1, 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** @param {Pose} from @param {Pose} to @param {number} age seconds since the change @returns {Pose} */
export function blend(from, to, age) {
  if (age >= BLEND_SECONDS) return to;
  const share = ease(age / BLEND_SECONDS);
  const pose = { ...to };
  for (const key in to) if (from[key] !== to[key]) pose[key] = mix(from[key], to[key], share);
  return pose;
}

/** A damped spring's answer to a knock `age` seconds ago. @param {number} age */
export const spring = (age) => (age > 0 && age < 2 ? Math.exp(-5 * age) * Math.sin(14 * age) : 0);

/** Quick to shut and slow to open. @param {number} age */
const oneBlink = (age) => (age < 0.11 ? clamp(age / 0.07) : 1 - ease((age - 0.11) / 0.2));

/** 0 is open and 1 is shut. @param {number} time @param {number} seed */
export function blink(time, seed) {
  const slot = Math.floor(time / BLINK_SLOT);
  // The first seconds have no blink, so that a still preview has open eyes.
  const age = time - slot * BLINK_SLOT - (slot ? 2.9 * random(seed, slot) : 2.6);
  return Math.max(oneBlink(age), random(seed + 1, slot) < 0.14 ? oneBlink(age - 0.32) : 0);
}

/** One axis of the gaze: darts between resting points, half of them on the viewer.
 * @param {number} time @param {number} seed @param {number} axis @param {number} seconds of one dart */
export function gaze(time, seed, axis, seconds) {
  const slot = Math.floor(time / GAZE_SLOT);
  /** @param {number} at */
  const point = (at) => (at < 1 || random(seed + 2, at) < 0.45 ? 0 : random(seed + 3 + axis, at) * 2 - 1);
  const age = time - slot * GAZE_SLOT - random(seed + 5, slot);
  return mix(point(slot - 1), point(slot), ease(age / seconds));
}
