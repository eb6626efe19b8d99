/** The glasses that any character can wear. */

import { line, oval, pair, solid } from "./svg.js";

/** @type {Record<string, string>} */
const LENSES = {
  round: "M16 8a57 57 0 0 1 114 0a57 57 0 0 1-114 0Z",
  "cat-eye": "M18 0C18-52 78-46 112-48Q136-50 152-60C146 4 128 61 74 61C36 61 18 36 18 0Z",
};

/** The neon glow is wide faint strokes: a blur filter would be redrawn on every frame.
 * @param {string} kind @param {string} colour */
export function drawGlasses(kind, colour) {
  if (kind === "none") return [];
  const rim = `${LENSES[kind]}M18-4Q9-12 0-12`;
  return [
    pair(line(rim, colour, 17, { "stroke-opacity": 0.2 })),
    pair(line(rim, "#2a0a33", 9.5)),
    pair(
      line(rim, colour, 6),
      line(rim, "#fff", 1.4, { opacity: 0.8 }),
      ...(kind === "cat-eye"
        ? [solid("M112-47Q136-50 152-60L145-24Q136-44 112-47Z", colour), oval(141, -46, 3, 3, "#fff")]
        : []),
    ),
  ];
}
