/** The shapes of the face, as SVG paths. An eye is the left one; the right is its mirror image. */

const EYES = {
  open: "M-26-14a26 26 0 0 1 52 0v28a26 26 0 0 1-52 0z",
  wide: "M-40 0a40 44 0 0 1 80 0a40 44 0 0 1-80 0z",
  raised: "M-22-26a22 22 0 0 1 44 0v6a22 22 0 0 1-44 0z",
  narrow: "M-30-6h60v6a30 22 0 0 1-60 0z",
  smiling: "M-34 14q34-64 68 0q-34-40-68 0z",
  drooping: "M-28-4l56-24v38a28 28 0 0 1-56 0z",
  frowning: "M-28-28l56 24v14a28 28 0 0 1-56 0z",
  heart: "M0 34l-32-34a19 19 0 0 1 32-22a19 19 0 0 1 32 22z",
  squeezed: "M-24-24l48 24l-48 24l40-24z",
  shut: "M-32 10q32 28 64 0q-32 24-64 0z",
  flat: "M-30 10h60",
};

const MOUTHS = {
  smile: "M-30-4q30 26 60 0q-30 22-60 0z",
  grin: "M-38-10h76a38 34 0 0 1-76 0z",
  open: "M-26 0a26 18 0 0 1 52 0a26 18 0 0 1-52 0z",
  round: "M-11 0a11 13 0 0 1 22 0a11 13 0 0 1-22 0z",
  frown: "M-28 10q28-26 56 0q-28-22-56 0z",
  aside: "M4 4l32-6",
  flat: "M-24 0h48",
};

/** States that no expression tells apart. */
const BY_STATE = {
  lost: [EYES.wide, MOUTHS.flat],
  away: [EYES.flat, MOUTHS.flat],
  working: [EYES.narrow, MOUTHS.aside],
};

const BY_EXPRESSION = {
  idle: [EYES.open, MOUTHS.smile],
  listening: [EYES.wide, MOUTHS.smile],
  thinking: [EYES.raised, MOUTHS.aside],
  speaking: [EYES.open, MOUTHS.open],
  alert: [EYES.wide, MOUTHS.flat],
  sleeping: [EYES.shut, MOUTHS.round],
  happy: [EYES.smiling, MOUTHS.grin],
  sad: [EYES.drooping, MOUTHS.frown],
  loving: [EYES.heart, MOUTHS.smile],
  shocked: [EYES.wide, MOUTHS.round],
  angry: [EYES.frowning, MOUTHS.frown],
  mad: [EYES.frowning, MOUTHS.open],
  frustrated: [EYES.squeezed, MOUTHS.frown],
  silly: [EYES.squeezed, MOUTHS.grin],
  goofy: [EYES.raised, MOUTHS.grin],
  exasperated: [EYES.narrow, MOUTHS.frown],
};

/**
 * @param {string} state
 * @param {string} expression
 * @returns {{eye: string, mouth: string}}
 */
export function look(state, expression) {
  const [eye, mouth] = BY_STATE[state] ?? BY_EXPRESSION[expression] ?? BY_EXPRESSION.idle;
  return { eye, mouth };
}
