/** Props and state marks. Each fades in with the pose's number of the same name. */

import { wave } from "./motion.js";
import { group, line, oval, pair, place, round, solid } from "./svg.js";

/** @typedef {import("./svg.js").Shape} Shape */
/** `move` gives x, y, scale and degrees of one copy.
 * @typedef {{art: Shape[], copies?: number, move: (time: number, copy: number) => number[]}} Prop */

const ACCENT = "currentColor";
const INK = "#0b0d1c";
const HEART = "M0 20C-34-2-22-26-8-21Q-2-19 0-12Q2-19 8-21C22-26 34-2 0 20Z";
const heart = [solid(HEART, "url(#heart)"), oval(-12, -12, 5, 3, "#fff", { opacity: 0.8, transform: "rotate(-8)" })];
const drop = [
  solid("M0-18C5-8 12-1 12 6A12 12 0 0 1-12 6C-12-1-5-8 0-18Z", "url(#water)"),
  oval(-4, 5, 2.5, 4, "#fff"),
];
const puff = [solid("M-16 12a12 12 0 0 1-3-23a15 15 0 0 1 28-5a14 14 0 0 1 9 27Q0 20-16 12Z", "#e6ecf8")];
const gear = [
  oval(0, 0, 25, 25, "none", {
    stroke: ACCENT,
    "stroke-width": 12,
    "stroke-dasharray": "10 9.63",
    "stroke-linecap": "butt",
  }),
  oval(0, 0, 16, 16, "none", { stroke: ACCENT, "stroke-width": 13 }),
];
const bubble = solid("M-26 26A37 37 0 1 1-10 35.6L-36 44Z", ACCENT);

/** Copies take turns through one cycle, from 0 to 1. @param {number} cycles @param {number} copy @param {number} copies */
const phase = (cycles, copy, copies) => (cycles + copy / copies) % 1;
/** Grows from nothing and shrinks back. @param {number} share */
const swell = (share) => Math.sin(Math.PI * share) ** 0.6;
/** @param {number} copy */
const sideOf = (copy) => (copy % 2 ? -1 : 1);
/** @param {number} time */
const badge = (time) => [226, -140 + 4 * wave(time, 1.3), 1.15, 4 * wave(time, 2.6)];

/** These turn with the face. @type {Record<string, Prop>} */
export const ON_FACE = {
  heartEyes: { art: heart, copies: 2, move: (t, n) => [72 * sideOf(n), 10, 1.95 + 0.12 * wave(t, 0.7), 6 * sideOf(n)] },
  tears: {
    art: drop,
    copies: 4,
    move(t, n) {
      const share = phase(t / 1.9, n, 4);
      return [sideOf(n) * (98 + share * 10), 50 + 75 * share ** 2, swell(share), 0];
    },
  },
};

/** @type {Record<string, Prop>} */
export const AROUND = {
  hearts: {
    art: heart,
    copies: 5,
    move(t, n) {
      const share = phase(t / 3.2, n, 5);
      return [sideOf(n) * (226 + 12 * wave(share, 0.6)), 10 - 200 * share, swell(share), 16 * sideOf(n)];
    },
  },
  sweat: { art: drop, move: (t) => [-150, -84 + 30 * phase(t / 2.4, 0, 1), 1.6 * swell(phase(t / 2.4, 0, 1)), 8] },
  steam: {
    art: puff,
    copies: 6,
    move(t, n) {
      const share = phase(t / 1.1, n, 6);
      return [sideOf(n) * (208 + 42 * share), -20 - 115 * share, swell(share) * (0.6 + share), n * 50];
    },
  },
  sigh: {
    art: [...puff, line("M-28-8h-16M-30 4h-24", "#e6ecf8", 4)],
    move: (t) => [84 + 60 * phase(t / 2.4, 0, 1), 122 + 20 * phase(t / 2.4, 0, 1), swell(phase(t / 2.4, 0, 1)), 18],
  },
  vein: {
    art: [0, 90, 180, 270].map((turn) => line("M6-22Q6-6 22-6", "#ff3350", 8, { transform: `rotate(${turn})` })),
    move: (t) => [146, -112, 1.25 + 0.12 * wave(t, 0.5), 14],
  },
  zs: {
    art: [line("M-12-13h24l-24 26h24", "#b9b2ff", 7)],
    copies: 3,
    move(t, n) {
      const share = phase(t / 4.5, n, 3);
      return [190 + 60 * share, -62 - 130 * share, swell(share) * (0.6 + share), -10];
    },
  },
  sparkles: {
    art: [solid("M0-22Q3-3 22 0Q3 3 0 22Q-3 3-22 0Q-3-3 0-22Z", "#ffe27a")],
    copies: 4,
    move: (t, n) => [sideOf(n) * (200 + 14 * n), [-118, -96, 116, 104][n], 0.9 + 0.35 * wave(t + n * 0.4, 1.3), 0],
  },
  stars: {
    art: [
      solid("M0-16l5 10l11 2l-8 8l2 11l-10-5l-10 5l2-11l-8-8l11-2Z", "#ffd24d", {
        stroke: "#ffd24d",
        "stroke-width": 4,
      }),
    ],
    copies: 4,
    move(t, n) {
      const turn = phase(t / 3.4, n, 4);
      return [180 * wave(turn, 1), -160 + 22 * wave(turn + 0.25, 1), 0.9 + 0.25 * wave(turn + 0.25, 1), turn * 360];
    },
  },
  thought: {
    art: [oval(0, 0, 11, 11, ACCENT), oval(-3, -4, 3.5, 2.5, "#fff", { opacity: 0.7 })],
    copies: 3,
    move: (t, n) => [[186, 210, 244][n], -100 - n * n * 5 - n * 27, 0.7 + n * 0.6 + 0.16 * wave(t - n * 0.25, 1.4), 0],
  },
  magnifier: {
    art: [
      line("M22 22L48 48", ACCENT, 13),
      oval(0, 0, 30, 30, "#ffffff30", { stroke: ACCENT, "stroke-width": 9 }),
      line("M-17-4Q-15-15-4-17", "#fff", 4),
    ],
    move: (t) => [-222 + 6 * wave(t, 2.1), 84 + 5 * wave(t + 0.5, 2.1), 1.1, 80],
  },
  waves: {
    art: [pair(line("M226-16Q240 20 226 56", ACCENT, 8), line("M246-36Q267 20 246 76", ACCENT, 7, { opacity: 0.55 }))],
    move: (t) => [0, 0, 1.02 + 0.025 * wave(t, 0.9), -7],
  },
  burst: {
    art: [pair(line("M140-152l18-34M182-122l32-28M206-80l40-12", "#ffe27a", 9))],
    move: (t) => [0, 0, 1 + 0.02 * wave(t, 0.35), 0],
  },
  scribble: {
    art: [line("M-34 10C-50-30 20-40 22-6S-34 30-24-6S44-26 34 8S-14 26-8-4S28-16 12 12Q0 28-30 26", "#ff8a7a", 4.5)],
    move: (t) => [204, -142, 1.15, 12 * wave(t, 0.6)],
  },
  exclaim: { art: [bubble, line("M0-20v22M0 19v1", INK, 10)], move: badge },
  question: { art: [bubble, line("M-12-11C-11-27 14-26 13-11C12-2 0-3 0 7M0 21v1", INK, 8.5)], move: badge },
  gears: { art: gear, copies: 2, move: (t, n) => (n ? [253, -92, 0.8, -t * 70] : [212, -142, 1.3, t * 70]) },
  warning: {
    art: [solid("M0-32L35 28H-35Z", ACCENT, { stroke: ACCENT, "stroke-width": 12 }), line("M0-14v19M0 20v1", INK, 9)],
    move: badge,
  },
  plug: {
    art: [
      solid("M-22-12h44v12a22 22 0 0 1-44 0Z", ACCENT, { stroke: ACCENT, "stroke-width": 5 }),
      line("M-10-14v-18M10-14v-18M0 22C0 50 26 38 24 66", ACCENT, 7),
    ],
    move: badge,
  },
  noSignal: {
    art: [
      line("M-38-10Q0-42 38-10M-24 6Q0-14 24 6M0 24v1", "#aab1c2", 9),
      line("M-28-32L30 32", INK, 18),
      line("M-28-32L30 32", "#ff5c6c", 8),
    ],
    move: badge,
  },
};

const HIDDEN = { opacity: 0, display: "none" };
const PROPS = Object.entries({ ...ON_FACE, ...AROUND });
const FADING = ["squeezedEyes", "crossedEyes", "blankEyes", ...PROPS.map(([name]) => name)];

/** @param {Record<string, Prop>} props */
export const drawProps = (props) =>
  Object.entries(props).map(([name, { art, copies = 1 }]) =>
    group({ part: name }, ...Array.from({ length: copies }, (_, copy) => group({ part: name + copy }, ...art))),
  );

/** @param {import("./frame.js").Frame} frame @param {import("./looks.js").Pose} pose */
export function fadeProps(frame, pose) {
  for (const name of FADING) {
    frame[name] = pose[name] ? { opacity: round(pose[name], 5), display: "inline" } : HIDDEN;
  }
}

/** @param {import("./frame.js").Frame} frame @param {import("./looks.js").Pose} pose @param {number} time */
export function moveProps(frame, pose, time) {
  for (const [name, { copies = 1, move }] of PROPS) {
    for (let copy = 0; pose[name] && copy < copies; copy++) {
      const [x, y, scale, degrees] = move(time, copy);
      frame[name + copy] = { transform: place(x, y, scale, degrees) };
    }
  }
}
