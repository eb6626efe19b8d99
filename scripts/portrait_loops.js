/** From a value sampled on every tick to a short SMIL loop. */

export const TICKS_A_SECOND = 100;
/** One breath. It is the length of the loop for motion that never repeats, such as blinks and glances. */
const BREATH = 420;
const CLOSING = 30;
const LONGEST_PERIOD = 500;
export const TICKS = 2 * LONGEST_PERIOD;
/** How far a loop may stray from the rig, as a share of the motion's range. */
const STRAY = 0.1;

/** @typedef {number[][]} Track the numbers of one value, by tick */

/** @param {number} value */
export const short = (value, steps = 10) => `${Math.round(value * steps) / steps}`.replace(/^(-?)0\./, "$1.");

/** @param {Track} track @param {number} period @param {number} slack */
function repeats(track, period, slack) {
  // Where a prop jumps back to its start, rounding can put the jump on either of two ticks.
  let forgiven = 3;
  for (let tick = period; tick < track.length && forgiven >= 0; tick++) {
    if (track[tick].some((n, at) => Math.abs(n - track[tick - period][at]) > slack)) forgiven--;
  }
  return forgiven >= 0;
}

/** One turn of the motion, whose last row is its first. @param {Track} track @param {number} step */
function oneTurn(track, step) {
  for (let period = 5; period <= LONGEST_PERIOD; period++) {
    if (repeats(track, period, step / 2)) return [...track.slice(0, period), track[0]];
  }
  return track.slice(0, BREATH + 1).map((row, tick) => {
    const home = Math.max(0, 1 - (BREATH - tick) / CLOSING);
    return row.map((n, at) => n + (track[0][at] - n) * home);
  });
}

/** The ticks after `from` that straight lines need (Douglas-Peucker).
 * @param {Track} track @param {number[]} slack @param {number} from @param {number} to @returns {number[]} */
function corners(track, slack, from, to) {
  let [worst, corner] = [1, 0];
  for (let tick = from + 1; tick < to; tick++) {
    const share = (tick - from) / (to - from);
    for (const [at, n] of track[tick].entries()) {
      const miss = Math.abs(track[from][at] + (track[to][at] - track[from][at]) * share - n) / slack[at];
      if (miss > worst) [worst, corner] = [miss, tick];
    }
  }
  return corner ? [...corners(track, slack, from, corner), ...corners(track, slack, corner, to)] : [to];
}

/** The timing attributes of an animation, or "" if nothing moves.
 * @param {Track} track @param {number} step the least change worth showing @param {(row: number[]) => string} write */
export function loop(track, step, write) {
  if (track.length === 1) return "";
  const turn = oneTurn(track, step);
  const slack = turn[0].map((_, at) => {
    const column = turn.map((row) => row[at]);
    return Math.max(step, STRAY * (Math.max(...column) - Math.min(...column)));
  });
  const last = turn.length - 1;
  const ticks = [0, ...corners(turn, slack, 0, last)];
  if (ticks.length === 2) return "";
  const times = ticks.map((tick) => short(tick / last, 1000)).join(";");
  return timing(last, `keyTimes="${times}" values="${ticks.map((tick) => write(turn[tick])).join(";")}"`);
}

/** The same for an angle that only grows, as a gear's does; "" for any other. @param {Track} track */
export function spin(track) {
  const degrees = track[track.length - 1][0] - track[0][0];
  if (Math.abs(degrees) <= 360) return "";
  return timing((360 * (TICKS - 1)) / Math.abs(degrees), `values="0;${360 * Math.sign(degrees)}"`);
}

/** @param {number} ticks @param {string} values */
const timing = (ticks, values) => `dur="${Math.round(ticks) / TICKS_A_SECOND}s" repeatCount="indefinite" ${values}`;
