/** The pure heart of the rig: a scene and a time give the attribute values of every moving part. */

import { colourOf } from "./looks.js";
import { blend, blink, clamp, gaze, mix, spring, wave } from "./motion.js";
import { fadeProps, moveProps } from "./props.js";
import { glide, place, round as r } from "./svg.js";

/** @typedef {import("./looks.js").Pose} Pose */
/** @typedef {import("./speech.js").Voice} Voice */
/** @typedef {Record<string, Record<string, string | number>>} Frame attribute values by part */
/** `knock` is the way in which the change at `since` pushed the head.
 * @typedef {{from: Pose, to: Pose, since: number, knock: number, calm: boolean}} Scene */

export const EYE = { x: 72, y: 8 };
const LID = 43;
const HEAD_RADIUS = 190;
/** Steps a second for what has to be drawn anew. The head only glides, so it can move between them. */
export const SHAPE_RATE = 30;

/** Most layers stand still on most frames. Their last answer is kept, and the painter skips it.
 * @template {unknown[]} Inputs @param {(frame: Frame, ...inputs: Inputs) => void} fill */
function layer(fill) {
  /** @type {unknown[]} */
  let last = [];
  /** @type {Frame} */
  let frame = {};
  return (/** @type {Inputs} */ ...inputs) => {
    if (inputs.some((input, at) => input !== last[at])) {
      [last, frame] = [inputs, {}];
      fill(frame, ...inputs);
    }
    return frame;
  };
}

/** @param {Frame} frame @param {Pose} pose @param {number} side -1 or 1 @param {number} shut */
function moveEye(frame, pose, side, shut) {
  const wink = clamp(pose.wink * side);
  const closing = shut * clamp((pose.lidBottom - pose.lidTop) / 20);
  /** @param {number} value @param {number} blinked @param {number} winked */
  const lid = (value, blinked, winked) => mix(mix(value, blinked, closing), winked, wink);
  const [top, bottom] = [lid(pose.lidTop, 28, -26), lid(pose.lidBottom, 28, -26)];
  const [corner, slant] = [lid(pose.lidCorner, 8, 12), pose.slant * (1 - closing)];
  // Drawn as the eye on the right, with the nose at negative x; the other is its mirror image.
  const [inner, outer] = [r(corner + slant), r(corner - slant)];
  const reach = r(LID * mix(0.55, 0.98, clamp((bottom - top) / 110)));
  const upper = `M${-LID} ${inner}C${-reach} ${r(top + slant * 0.7)} ${reach} ${r(top - slant * 0.7)} ${LID} ${outer}`;
  const d = `${upper}C${reach} ${r(bottom)} ${-reach} ${r(bottom)} ${-LID} ${inner}Z`;
  const size = pose.eyeSize * (1 + side * pose.uneven);
  const openness = clamp((bottom - top) / 14);
  frame[`eye${side}`] = { transform: `scale(${r(size, 100)})`, opacity: r(pose.eyes, 100) };
  frame[`aperture${side}`] = { d };
  frame[`ball${side}`] = { opacity: r(openness, 100) };
  frame[`lid${side}`] = { d: upper, "stroke-width": r(mix(10, 6, openness)) };
  frame[`lidShadow${side}`] = { d: upper };
  frame[`lashes${side}`] = { transform: place(LID, outer) };
  const browY = -66 - pose.browLift + side * pose.browUneven + closing * 3;
  const [near, far, arch] = [r(browY + pose.browSlant), r(browY - pose.browSlant), browY - pose.browArch];
  frame[`brow${side}`] = { d: `M-30 ${near}Q4 ${r(arch - 4)} 34 ${far}Q4 ${r(arch + 2)} -30 ${r(near + 3)}Z` };
}

/** @param {Frame} frame @param {Pose} pose @param {number} lookX @param {number} lookY */
function moveIrises(frame, pose, lookX, lookY) {
  for (const side of [-1, 1]) {
    const [x, y] = [side * lookX * 17 - 3 - pose.cross * 14, lookY * 17 + pose.cross * side * 10];
    // Mirrored back, so that both eyes catch the same light.
    frame[`iris${side}`] = { transform: `${place(x, y, pose.pupil)} scale(${side} 1)` };
  }
}

/** @param {Frame} frame @param {Pose} pose @param {Voice} voice @param {number} time */
function moveMouth(frame, pose, voice, time) {
  const open = mix(pose.open, voice.open * 52, voice.talk);
  const round = mix(pose.round, voice.round, voice.talk);
  const width = r(mix(pose.width, clamp(pose.width, 26, 40) * (1 + voice.wide), voice.talk));
  const [left, right] = [r(-pose.smile / 2 + pose.skew), r(-pose.smile / 2 - pose.skew)];
  const raised = open * clamp(round * 0.55 - pose.smile * 0.008);
  const top = pose.smile * (0.9 - clamp(open / 60)) - raised;
  const bottom = top + open * 1.33;
  const reach = r(width * mix(0.45, 1, round * clamp(open / 10)));
  const d = `M${-width} ${left}C${-reach} ${r(top)} ${reach} ${r(top)} ${width} ${right}C${reach} ${r(bottom)} ${-reach} ${r(bottom)} ${-width} ${left}Z`;
  const [roof, floor] = [top * 0.75 - pose.smile / 8, bottom * 0.75 - pose.smile / 8];
  const out = pose.tongue * (1 - voice.talk);
  frame.root = { "data-mouth-open": voice.open.toFixed(2) };
  frame.mouth = { transform: place(pose.shift, 96) };
  frame.lips = { d };
  frame.throat = { d };
  frame.teeth = { transform: place(0, roof + Math.min(pose.teeth * 16, open * 0.4)) };
  frame.tongue = { transform: place(0, floor + 3, clamp(width / 38, 0.4, 1.1)) };
  frame.grit = { opacity: r(pose.grit * (1 - voice.talk), 100) };
  frame.tongueOut = { transform: out ? place(7, roof + 2, out, -10 + 6 * wave(time, 0.7)) : "scale(0)" };
}

/** @param {Frame} frame @param {Pose} pose @param {Pose} target */
function tint(frame, pose, target) {
  // A new colour restyles every shape, so it changes in one step.
  frame.root = { color: colourOf(target) };
  frame.head = { opacity: r(1 - pose.dim, 100) };
  frame.blush = { opacity: r(pose.blush, 10) };
  frame.flush = { opacity: r(pose.flush, 10) };
  fadeProps(frame, pose);
}

const [tints, irises, mouth, props] = [layer(tint), layer(moveIrises), layer(moveMouth), layer(moveProps)];
const eyes = layer((frame, /** @type {Pose} */ pose, /** @type {number} */ shut) => {
  for (const side of [-1, 1]) moveEye(frame, pose, side, shut);
});

/** @param {Pose} pose @param {number} time @param {number} seed @param {number} seconds of one dart */
const looking = (pose, time, seed, seconds) => [
  pose.gazeX + 0.6 * pose.wander * gaze(time, seed, 0, seconds) + 0.6 * pose.scan * wave(time, 1.9),
  pose.gazeY + 0.35 * pose.wander * gaze(time, seed, 1, seconds),
];

/** @param {Pose} pose @param {number} time @param {number} age */
function antenna(pose, time, age) {
  const whip = pose.droop * 38 + 3 * wave(time - 0.5, 4.2) + pose.bounce * 6 * wave(time - 0.15, 0.62);
  return { glide: glide(0, 0, 1, whip + 34 * spring(age - 0.08)) };
}

/** Ears prick up when the head leans in, and lie back in sorrow and anger.
 * @param {Pose} pose @param {number} time @param {number} age */
function ear(pose, time, age) {
  const held = pose.droop * 24 + pose.flush * 30 - (pose.lean - 1) * 220;
  return { glide: glide(0, 0, 1, held + pose.bounce * 3 * wave(time - 0.15, 0.62) + 16 * spring(age - 0.08)) };
}

/** @param {Scene} scene @param {number} now */
const ageOf = (scene, now) => (scene.calm ? Number.POSITIVE_INFINITY : Math.max(0, now - scene.since));

/** Everything but the motion of the head.
 * @param {Scene} scene @param {Voice} voice @param {number} now in seconds @param {number} seed */
export function shapesAt(scene, voice, now, seed) {
  const pose = blend(scene.from, scene.to, ageOf(scene, now));
  // Reduced motion stops the clock of every layer but the mouth, which carries meaning.
  const time = scene.calm ? 1 : now;
  const [lookX, lookY] = looking(pose, time, seed, 0.09);
  // The eyes dart, and the head follows them slowly.
  const [turnX, turnY] = looking(pose, time, seed, 0.6);
  /** @type {Frame[]} */
  const layers = [
    {
      features: { glide: glide(turnX * 8, turnY * 6) },
      glasses: { glide: glide(turnX * 9, turnY * 6) },
      antenna: antenna(pose, time, ageOf(scene, now)),
      ear: ear(pose, time, ageOf(scene, now)),
    },
    tints(pose, scene.to),
    eyes(pose, blink(time, seed)),
    irises(pose, lookX, lookY),
    mouth(pose, voice, pose.tongue && time),
    props(pose, time),
  ];
  return { layers, pose, voice, time, turnX };
}

/** The place of the head as a whole.
 * @param {Scene} scene @param {{pose: Pose, voice: Voice, turnX: number}} shapes @param {number} now */
export function headPlace(scene, { pose, voice, turnX }, now) {
  const [age, time] = [ageOf(scene, now), scene.calm ? 1 : now];
  const breath = pose.breath * wave(time, 4.2);
  const stress = scene.calm ? 0 : voice.open;
  const x = turnX * 5 + pose.shake * 2 * wave(time, 0.11) + scene.knock * 12 * spring(age);
  const y = pose.nod + breath * 3 - pose.bounce * 4 * wave(time, 0.62) + 10 * spring(age) - stress * 4;
  const tilt = pose.tilt + pose.sway * 2.5 * wave(time, 2.1) + scene.knock * 7 * spring(age);
  return { x, y, scale: pose.lean, tilt };
}

/** @typedef {ReturnType<typeof headPlace>} Place */

/** How far the rim of the head travels between two places, at most. @param {Place} from @param {Place} to */
export const travel = (from, to) =>
  Math.hypot(to.x - from.x, to.y - from.y) + (Math.abs(to.tilt - from.tilt) * Math.PI * HEAD_RADIUS) / 180;

/** @param {Place} place @returns {Frame} */
export const headIn = ({ x, y, scale, tilt }) => ({ head: { glide: glide(x, y, scale, tilt) } });

/** @param {Parameters<typeof headPlace>} moment */
export const headAt = (...moment) => headIn(headPlace(...moment));
