/** The pure part of a pet: which cell shows, how it moves, and the marks around it. */

import { expressionOf, poseOf } from "./looks.js";
import { spring, wave } from "./motion.js";
import { round } from "./svg.js";

/** @typedef {import("./looks.js").Look} Look */
/** @typedef {import("./looks.js").Pose} Pose */
/** @typedef {{row: number, cells: number}} Row `cells` leaves out the empty ones */
/** @typedef {{kind: "pet", name: string, sheet: string, cell: number[], colors: Record<string, string>,
 *   states: Record<string, Row>, moods: Record<string, Row>}} Pet */

/** Hermes plays a row in this time, so makers draw for it. */
const LOOP_SECONDS = 1.1;
/** A sheet has no row for these, and a lively one would say that all is well. */
const STILL = ["sleeping", "lost"];

/** @param {Pet} pet @param {Look} look @returns {Row} */
export function rowOf({ states, moods }, look) {
  const { state, mood } = look;
  const expression = expressionOf(look);
  const own = states[state] ?? states.idle;
  if (state === "lost" || expression === expressionOf({ state })) {
    return STILL.includes(state) ? { ...own, cells: 1 } : own;
  }
  const ofMood = expression === expressionOf({ state, mood }) ? moods[mood ?? ""] : undefined;
  return ofMood ?? moods[expression] ?? own;
}

/** @param {Row} row @param {number} age seconds since the row began */
export const cellAt = ({ cells }, age) => Math.floor((Math.max(0, age) / LOOP_SECONDS) * cells) % cells;

/** A drawn head's pose, with marks for what a head says with its mouth alone.
 * @param {import("./looks.js").Poses} poses @param {import("./looks.js").Palette} palette @param {Look} look @returns {Pose} */
export function petPoseOf(poses, palette, look) {
  const pose = poseOf(poses, palette, look);
  const isPlayful = look.state !== "lost" && expressionOf(look) === "silly";
  return { ...pose, stars: isPlayful ? 1 : pose.stars, speech: Number(look.state === "speaking") };
}

/** A pet has no mouth that we know of, so speech stretches all of it.
 * @param {Pose} pose @param {number} open the voice, 0 to 1 @param {number} time @param {number} knocked */
export function stanceAt(pose, open, time, knocked) {
  const stretch = 0.008 * pose.breath * wave(time, 4.2) + 0.08 * open - 0.04 * pose.droop;
  const x = 0.5 * pose.shake * wave(time, 0.11) + 3 * knocked;
  const y = -pose.bounce * (1 + wave(time, 0.62));
  const tilt = 0.5 * pose.tilt + 1.5 * pose.sway * wave(time, 2.1) + 5 * knocked;
  const [wide, tall] = [1 - stretch / 2, 1 + stretch].map((scale) => round(scale * pose.lean, 1000));
  return `translate(${round(x, 100)}%,${round(y, 100)}%) rotate(${round(tilt)}deg) scale(${wide},${tall})`;
}

/** @param {{knock: number, since: number}} scene @param {number} now */
export const knockAt = ({ knock, since }, now) => knock * spring(now - since);

/** Left and right are the viewer's. @param {number} x @param {number} y both 0 to 1 across the cell */
export function zoneOfCell(x, y) {
  if (Math.hypot(x - 0.5, y - 0.5) > 0.55 || Math.min(x, y) < 0 || Math.max(x, y) > 1) return null;
  if (y < 0.35) return "forehead";
  if (Math.abs(x - 0.5) < 0.1 && y < 0.6) return "nose";
  return x < 0.5 ? "cheek_left" : "cheek_right";
}
