/** The marks around a pet, which say what its sheet has no row for. */

import { VIEW } from "./drawing.js";
import { colourOf } from "./looks.js";
import { AROUND, drawProps, fadeProps, moveProps, ON_FACE } from "./props.js";
import { group, line, round, shape, solid } from "./svg.js";

/** The share of the voice that each bar of the speech bubble shows. */
const BARS = [0.5, 1, 0.7, 0.35];

/** @param {string} id @param {string[]} colours from top to bottom */
const gradient = (id, ...colours) =>
  shape(
    "linearGradient",
    { id, x2: 0, y2: 1 },
    ...colours.map((colour, offset) => shape("stop", { offset, "stop-color": colour })),
  );

export const drawMarks = () =>
  shape(
    "svg",
    {
      part: "root",
      class: "rig",
      viewBox: Object.values(VIEW).join(" "),
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
    },
    shape("defs", {}, gradient("heart", "#ff85ad", "#f0134f"), gradient("water", "#d4f4ff", "#3fa9ff")),
    // We do not know where its eyes are, so tears fall beside it.
    group({ transform: "translate(0 -190) scale(1.9)" }, ...drawProps({ tears: ON_FACE.tears })),
    ...drawProps(AROUND),
    group(
      { part: "speech", transform: "translate(228 24)" },
      solid(
        "M-20-34H20A24 24 0 0 1 44-10V8A24 24 0 0 1 20 32H-22L-50 44L-44 14V-10A24 24 0 0 1-20-34Z",
        "currentColor",
      ),
      line("", "#0b0d1c", 8, { part: "bars" }),
    ),
  );

/** @param {import("./looks.js").Pose} pose @param {import("./looks.js").Pose} target
 * @param {import("./speech.js").Voice} voice @param {number} time */
export function marksAt(pose, target, voice, time) {
  // A room's speech may sound in any state.
  const shown = Math.max(pose.speech, voice.talk);
  const bars = BARS.map((share, at) => {
    const height = round(1 + 40 * share * voice.open);
    return `M${16 * at - 24} ${round(-1 - height / 2)}v${height}`;
  });
  /** @type {import("./frame.js").Frame} */
  const frame = {
    root: { color: colourOf(target), "data-mouth-open": voice.open.toFixed(2) },
    speech: { opacity: round(shown, 5), display: shown ? "inline" : "none" },
    bars: { d: bars.join("") },
  };
  fadeProps(frame, pose);
  moveProps(frame, pose, time);
  return frame;
}
