/** Motes of light that rise around the head. */

import { colourOf } from "./looks.js";
import { random, wave } from "./motion.js";

/** @param {CanvasRenderingContext2D} pen in the SVG's units @param {number} count
 * @param {import("./looks.js").Pose} pose @param {number} time @param {number} seed */
export function drawAura(pen, count, pose, time, seed) {
  pen.clearRect(-1000, -1000, 2000, 2000);
  pen.fillStyle = colourOf(pose);
  for (let mote = 0; mote < count; mote++) {
    const age = time / (7 + 7 * random(seed + 6, mote)) + random(seed + 7, mote);
    const share = age % 1;
    const x = (mote % 2 ? 1 : -1) * (170 + 200 * random(seed + mote, Math.floor(age))) + 12 * wave(age, 0.6);
    const depth = random(seed + 8, mote) ** 3;
    pen.globalAlpha = pose.aura * Math.sin(Math.PI * share) * (0.85 - 0.65 * depth);
    pen.beginPath();
    pen.arc(x, 180 - 380 * share, 1.4 + 7 * depth, 0, 2 * Math.PI);
    pen.fill();
  }
}
