/** The timed envelope of speech, and the mouth shape that it asks for at any moment. */

import { clamp, wave } from "./motion.js";

/** @typedef {{mouth?: number[] | null, visemes?: string[] | null, step?: number, delay?: number, stop?: boolean}} Level */
/** @typedef {{start: number, end: number, step: number, mouth: number[], visemes: string[]}} Chunk */
/** `talk` is how far speech has taken the mouth over from the expression.
 * @typedef {{open: number, wide: number, round: number, talk: number}} Voice */

/** @type {Voice} */
export const SILENCE = { open: 0, wide: 0, round: 0, talk: 0 };

/** The share of the opening, the change of width, and the roundness. @type {Record<string, number[]>} */
const VISEMES = {
  rest: [0, 0, 0],
  closed: [0, -0.1, 0],
  teeth: [0.35, 0.2, 0.3],
  open: [1, 0, 0.6],
  wide: [0.7, 0.3, 0.2],
  round: [0.95, -0.35, 1],
  pucker: [0.5, -0.6, 1],
  lip: [0.2, 0, 0],
};
// Averaging around the moment smooths the steps, and lets the lips lead the sound a little.
const TAPS = [-0.02, -0.005, 0.01, 0.025, 0.04];
export const TAIL_SECONDS = 0.25;

/** @param {Level} level @param {number} now @returns {Chunk} */
export function chunkOf(level, now) {
  const [mouth, step, start] = [level.mouth ?? [], level.step ?? 0.02, now + (level.delay ?? 0)];
  return { start, end: start + mouth.length * step, step, mouth, visemes: level.visemes ?? [] };
}

/** @param {Chunk[]} chunks @param {number} time @returns {Voice} */
export function voiceAt(chunks, time) {
  const voice = { ...SILENCE };
  for (const { start, end } of chunks) {
    voice.talk = Math.max(voice.talk, clamp(1 + Math.min(time - start, end - time) / TAIL_SECONDS));
  }
  for (const tap of TAPS) {
    const chunk = chunks.find(({ start, end }) => start <= time + tap && time + tap < end);
    if (!chunk) continue;
    const index = Math.floor((time + tap - chunk.start) / chunk.step);
    const loudness = clamp(chunk.mouth[index] ?? 0);
    const [open, wide, round] = VISEMES[chunk.visemes[index]] ?? VISEMES.open;
    voice.open += (loudness > 0.03 ? open * loudness ** 0.7 : 0) / TAPS.length;
    voice.wide += wide / TAPS.length;
    voice.round += round / TAPS.length;
  }
  return voice.talk ? voice : SILENCE;
}

/** For speech that comes with no envelope. @param {number} time @returns {Voice} */
export function mime(time) {
  const open = clamp(0.34 + 0.26 * wave(time, 0.31) + 0.14 * wave(time, 0.83));
  return { open, wide: 0.15 * wave(time, 0.57), round: 0.5, talk: 1 };
}
