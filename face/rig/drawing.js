/** The whole character in a theme. It needs no CSS, so the SVG also stands alone. */

import { EYE } from "./frame.js";
import { drawGlasses } from "./glasses.js";
import { AROUND, drawProps, ON_FACE } from "./props.js";
import { group, line, oval, pair, place, shape, solid, VIEW } from "./svg.js";

/** @typedef {import("./theme.js").Theme} Theme */

export { VIEW };

const DOWN = { x2: 0, y2: 1 };
const IRIS = [
  oval(0, 0, 34, 37, "url(#iris)", { stroke: "#0a1440", "stroke-width": 2.5 }),
  oval(0, -1, 20, 22, "#070a1e"),
  line("M-18 23Q0 36 18 23", "#fff", 3, { opacity: 0.4 }),
  oval(-12, -14, 10.5, 11, "#fff"),
  oval(14, 10, 4.5, 4.5, "#fff", { opacity: 0.9 }),
];

/** @param {string} id @param {import("./svg.js").Attributes} where @param {[number, string, number?][]} stops */
function gradient(id, where, ...stops) {
  return shape(
    "x2" in where ? "linearGradient" : "radialGradient",
    { id, ...where },
    ...stops.map(([offset, colour, opacity = 1]) =>
      shape("stop", { offset, "stop-color": colour, "stop-opacity": opacity }),
    ),
  );
}

/** @param {Theme} theme */
function paints({ colors }) {
  return shape(
    "defs",
    {},
    gradient("white", { cy: 0.45, r: 0.55 }, [0.55, "#fff"], [1, "#c3d0f0"]),
    gradient("iris", { cy: 0.9, r: 0.85 }, [0.15, colors.iris], [0.9, colors.irisShade]),
    gradient("cheek", {}, [0, colors.cheek, 0.9], [0.5, colors.cheek, 0.5], [1, colors.cheek, 0]),
    gradient("heart", DOWN, [0, "#ff85ad"], [1, "#f0134f"]),
    gradient("water", DOWN, [0, "#d4f4ff"], [1, "#3fa9ff"]),
  );
}

/** @param {Theme} theme @param {number} side */
function eye({ colors, lashes, art }, side) {
  const ball = group(
    { part: `ball${side}`, "clip-path": `url(#aperture${side})` },
    oval(0, 0, 56, 62, "url(#white)"),
    group({ part: `iris${side}` }, ...(art.iris ? [art.iris] : IRIS)),
    line("", "#1f3a9a", 16, { part: `lidShadow${side}`, opacity: 0.18 }),
  );
  return group(
    { transform: `translate(${side * EYE.x} ${EYE.y}) scale(${side} 1)` },
    shape("clipPath", { id: `aperture${side}` }, shape("path", { part: `aperture${side}` })),
    group(
      { part: `eye${side}` },
      ball,
      line("", colors.lash, 6, { part: `lid${side}` }),
      ...(lashes ? [solid("M-3 3Q12-1 17-20Q7-11-6-14Z", colors.lash, { part: `lashes${side}` })] : []),
    ),
    line("M28-26L-26 2L28 24", colors.lash, 11, { part: "squeezedEyes" }),
    line("M-24-22L24 26M24-22L-24 26", colors.lash, 11, { part: "crossedEyes" }),
    oval(0, 0, 33, 33, "none", {
      part: "blankEyes",
      stroke: colors.lash,
      "stroke-width": 7,
      "stroke-dasharray": "7 13.7",
    }),
    solid("", colors.brow, { part: `brow${side}`, stroke: colors.brow, "stroke-width": 6 }),
  );
}

/** @param {Theme} theme */
function mouth({ colors }) {
  return group(
    { part: "mouth" },
    shape("clipPath", { id: "throat" }, shape("path", { part: "throat" })),
    solid("", colors.mouth, { part: "lips", stroke: colors.lip, "stroke-width": 8 }),
    group(
      { "clip-path": "url(#throat)" },
      oval(0, 0, 80, 80, colors.mouth),
      group({ part: "tongue" }, oval(-9, 0, 18, 17, colors.tongue), oval(9, 0, 18, 17, colors.tongue)),
      solid("M-70-50H70V-8Q0 8-70-8Z", "#fff", { part: "teeth" }),
      group({ part: "grit" }, oval(0, 0, 80, 60, "#fff"), line("M-60 1H60M-26-30v60M0-30v60M26-30v60", "#7c7f9e", 2.5)),
    ),
    group(
      { part: "tongueOut" },
      solid("M-18 0Q0 4 18 0V17A18 18 0 0 1-18 17Z", colors.tongue, { stroke: colors.mouth, "stroke-width": 2 }),
      line("M0 6v14", colors.mouth, 2.5, { opacity: 0.4 }),
    ),
  );
}

/** A drawing that turns about its pivot, if the character has it. @param {Theme} theme @param {string} slot */
function hinged({ art, pivots }, slot) {
  if (!art[slot]) return [];
  const [x, y] = pivots[slot];
  return [group({ transform: place(x, y) }, group({ part: slot }, group({ transform: place(-x, -y) }, art[slot])))];
}

/** @param {Theme} theme */
export function drawCharacter(theme) {
  const { colors, art } = theme;
  const front = [...drawGlasses(theme.glasses, colors.glasses), ...(art.front ? [art.front] : [])];
  const blushLines = line("M103 74l4-9M115 75l4-9M127 74l4-9", "#fff", 2.5, { opacity: 0.4 });
  const features = group(
    { part: "features" },
    group({ part: "blush" }, pair(oval(114, 74, 40, 27, "url(#cheek)"), blushLines)),
    eye(theme, -1),
    eye(theme, 1),
    mouth(theme),
    ...(art.nose ? [art.nose] : []),
    ...drawProps(ON_FACE),
  );
  return shape(
    "svg",
    {
      part: "root",
      class: "rig",
      viewBox: Object.values(VIEW).join(" "),
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
    },
    paints(theme),
    group(
      { part: "head" },
      ...hinged(theme, "ear").map((ear) => pair(ear)),
      ...hinged(theme, "antenna"),
      art.head,
      features,
      ...(front.length ? [group({ part: "glasses" }, ...front)] : []),
    ),
    ...drawProps(AROUND),
  );
}

/** Left and right are the viewer's. @param {Theme} theme @param {{x: number, y: number}} point on the features */
export function zoneOf(theme, { x, y }) {
  const side = x < 0 ? "left" : "right";
  const fromEye = Math.hypot(Math.abs(x) - EYE.x, y - EYE.y);
  if (Math.abs(x / 200) ** 3 + Math.abs((y - 12) / 170) ** 3 > 1) return null;
  if (Math.hypot(x, y - 56) < 28) return "nose";
  if (fromEye < 46) return `eye_${side}`;
  if (theme.glasses !== "none" && Math.abs(x) < 156 && y > -60 && y < 46) return "glasses";
  if (y < -30) return "forehead";
  if (Math.abs(x) < 30 && y < 46) return "nose";
  return Math.abs(x) > 50 ? `cheek_${side}` : null;
}
