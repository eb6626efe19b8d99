/** What surrounds the features: a head, and glasses. */

import { group, line, oval, pair, solid } from "./svg.js";

/** @typedef {import("./svg.js").Shape} Shape */
/** @typedef {Record<string, string>} Colors */

const ACCENT = "currentColor";
const SHELL = "M0-128C128-128 190-98 190 24C190 136 132 172 0 172C-132 172-190 136-190 24C-190-98-128-128 0-128Z";
const VISOR = "M0-108C116-108 169-84 169 24C169 122 118 153 0 153C-118 153-169 122-169 24C-169-84-116-108 0-108Z";
const SKIN = "M0-124C104-124 160-76 160 24C160 112 70 164 0 166C-70 164-160 112-160 24C-160-76-104-124 0-124Z";
const FRINGE =
  "M-30-112C-62-84-128-96-146-20Q-152 10-160 34C-196-60-140-152 0-152C140-152 196-60 160 34Q152 6 146-22C126-96 30-72-30-112Z";

/** @type {Record<string, (colors: Colors) => Shape[]>} */
export const HEADS = {
  robot: (colors) => [
    group(
      { part: "antenna" },
      line("M0 0Q-5-22 0-40", colors.shellShade, 7),
      oval(0, -52, 38, 38, "url(#glow)"),
      oval(0, -52, 15, 15, ACCENT),
      oval(-4, -57, 6, 4.5, "#fff", { opacity: 0.85 }),
    ),
    oval(0, -126, 27, 11, colors.shellShade),
    pair(
      oval(200, 22, 44, 72, "url(#glow)"),
      solid("M180-30C222-28 222 72 180 74Z", "url(#shell)"),
      line("M199-4Q207 22 199 48", ACCENT, 7),
    ),
    solid(SHELL, "url(#shell)"),
    line("M-140-92Q-104-118-40-120", "#fff", 5),
    line("M-30 162Q0 164 30 162", ACCENT, 5),
    solid(VISOR, "url(#face)", { stroke: colors.shellShade, "stroke-width": 4 }),
    solid(VISOR, "url(#underglow)"),
    solid(VISOR, "url(#flush)", { part: "flush" }),
    solid("M-156-6C-152-80-104-100 0-100C70-100 116-92 138-62C40-88-98-76-156-6Z", "url(#gloss)"),
  ],
  librarian: (colors) => [
    group(
      { transform: "rotate(-16 0 -164)" },
      line("M-84-168H78", "#ffc247", 10, { "stroke-linecap": "butt" }),
      line("M80-168h8", "#ff8fab", 10),
      line("M72-168h8", "#dfe4f0", 11, { "stroke-linecap": "butt" }),
      solid("M-84-173l-18 5l18 5Z", "#ffe9c9"),
      solid("M-95-170l-8 2l8 2Z", "#6b6485"),
    ),
    oval(0, -160, 56, 41, "url(#shell)"),
    line("M-38-160Q-28-192 12-190M-16-156Q-4-180 30-176", "#fff", 3, { opacity: 0.22 }),
    solid(
      "M0-150C150-150 196-60 188 40C184 104 160 140 112 146H-112C-160 140-184 104-188 40C-196-60-150-150 0-150Z",
      "url(#shell)",
    ),
    pair(
      oval(162, 42, 17, 24, colors.faceShade),
      line("M166 62v18", "#ffd98a", 3),
      oval(166, 92, 30, 30, "url(#glow)"),
      oval(166, 92, 11, 13, ACCENT),
      oval(163, 87, 3.5, 4, "#fff", { opacity: 0.85 }),
    ),
    solid(SKIN, "url(#face)"),
    solid(SKIN, "url(#flush)", { part: "flush" }),
    solid("M-30-104C-62-76-128-88-146-12L-150-70L0-130L150-70L146-14C126-88 30-64-30-104Z", colors.nose, {
      opacity: 0.4,
    }),
    solid(FRINGE, "url(#shell)"),
    line("M-6-128C40-110 112-118 146-62M22-138Q84-138 118-110M-52-124C-84-108-124-108-148-60", "#fff", 3.5, {
      opacity: 0.2,
    }),
    line("M-30-112Q-32-134-22-150", colors.shellShade, 3, { opacity: 0.7 }),
    line("M-36-151Q0-161 36-151", colors.glasses, 7),
  ],
};

/** @type {Record<string, string>} */
const LENSES = {
  round: "M16 8a57 57 0 0 1 114 0a57 57 0 0 1-114 0Z",
  "cat-eye": "M18 0C18-52 78-46 112-48Q136-50 152-60C146 4 128 61 74 61C36 61 18 36 18 0Z",
};

/** The neon glow is wide faint strokes: a blur filter would be redrawn on every frame.
 * @param {string} kind @param {string} colour */
export function drawGlasses(kind, colour) {
  if (kind === "none") return group({});
  const rim = `${LENSES[kind]}M18-4Q9-12 0-12`;
  return group(
    { part: "glasses" },
    pair(line(rim, colour, 17, { "stroke-opacity": 0.2 })),
    pair(line(rim, "#2a0a33", 9.5)),
    pair(
      line(rim, colour, 6),
      line(rim, "#fff", 1.4, { opacity: 0.8 }),
      ...(kind === "cat-eye"
        ? [solid("M112-47Q136-50 152-60L145-24Q136-44 112-47Z", colour), oval(141, -46, 3, 3, "#fff")]
        : []),
    ),
  );
}
