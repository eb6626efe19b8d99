/** From what the persona is doing to a pose, a colour and a minimum display time. */

/** @typedef {{state: string, expression?: string | null, mood?: string | null}} Look */
/** @typedef {Record<string, number>} Pose */
/** @typedef {{rest: Pose} & Record<"expressions" | "states" | "moods", Record<string, Pose>>} Poses */
/** @typedef {Record<"states" | "moods", Record<string, string>>} Palette */
/** @typedef {Record<string, string>} Words */

// These three tables mirror embody_mqtt/persona/expressions.py; a test holds them to it.
/** @type {Words} */
const OF_STATE = {
  listening: "listening",
  speaking: "speaking",
  waiting: "alert",
  working: "thinking",
  thinking: "thinking",
  error: "frustrated",
  sleeping: "sleeping",
};
/** @type {Words} */
const OF_MOOD = {
  happy: "happy",
  excited: "happy",
  loving: "loving",
  playful: "silly",
  curious: "thinking",
  sad: "sad",
  surprised: "shocked",
  concerned: "sad",
};
/** @type {Words} */
export const OF_TOUCH = {
  nose: "shocked",
  forehead: "thinking",
  cheek: "loving",
  cheek_left: "loving",
  cheek_right: "loving",
  glasses: "silly",
  eye: "silly",
  eye_left: "silly",
  eye_right: "silly",
  double_tap: "goofy",
};
const SHOWS_MOOD = ["speaking", "idle", "away"];
const STATE_MARKS = ["question", "gears", "warning", "plug"];
export const PESTERED = ["exasperated", "mad", "angry"];

/** Seconds for which a state stays up. @type {Record<string, number>} */
const HOLDS = { thinking: 0.6, working: 1, waiting: 1, error: 2.5, lost: 0 };
// The user acts on these, so they never wait their turn.
const URGENT = ["lost", "listening", "waiting"];

/** @type {Palette} */
export const PALETTE = {
  states: {
    listening: "#00ddff",
    speaking: "#00c853",
    waiting: "#ff6d00",
    working: "#8000ff",
    thinking: "#ffb000",
    error: "#ff1744",
    sleeping: "#4030a0",
    idle: "#1e3a5f",
    away: "#37474f",
    lost: "#808080",
  },
  moods: {
    happy: "#ffc107",
    excited: "#ff6d00",
    loving: "#ff2d78",
    playful: "#00e5ff",
    curious: "#7c4dff",
    sad: "#2962ff",
    surprised: "#eaeaea",
    concerned: "#ff7043",
  },
};

/** @param {Look} look */
export function expressionOf({ state, expression, mood }) {
  return expression || (SHOWS_MOOD.includes(state) && OF_MOOD[mood ?? ""]) || OF_STATE[state] || "idle";
}

/** @param {Look} shown @param {Look} next */
export function holdOf(shown, next) {
  return URGENT.includes(next.state) || next.state === shown.state ? 0 : (HOLDS[shown.state] ?? 0.25);
}

/** LED colours may be nearly black; on a screen they need their full brightness. @param {string} hex */
function brightened(hex) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16) + 1);
  const [red, green, blue] = channels.map((value) => 50 + (205 * value) / Math.max(...channels));
  return { red, green, blue };
}

/** The colour is part of the pose, so that the aura blends with the rest.
 * @param {Poses} poses @param {Palette} palette @param {Look} look @returns {Pose} */
export function poseOf(poses, palette, look) {
  const { state } = look;
  const mood = look.mood ?? "";
  const expression = state === "lost" ? "idle" : expressionOf(look);
  const pose = { ...poses.rest, ...poses.expressions[expression] };
  // An agent that thinks in a curious mood is still thinking.
  if (expression === OF_MOOD[mood] && SHOWS_MOOD.includes(state)) Object.assign(pose, poses.moods[mood]);
  if (expression === expressionOf({ state })) Object.assign(pose, poses.states[state]);
  // Whatever the expression, the mark of the state stays: a touch must not hide a question.
  for (const mark of STATE_MARKS) {
    if (poses.states[state]?.[mark]) Object.assign(pose, { [mark]: 1, thought: 0, exclaim: 0, vein: 0, zs: 0 });
  }
  if (state === "speaking") Object.assign(pose, { open: 0, tongue: 0, grit: 0 });
  const moodColour = SHOWS_MOOD.includes(state) && mood !== "neutral" && palette.moods[mood];
  return { ...pose, ...brightened(moodColour || palette.states[state] || PALETTE.states.idle) };
}

/** @param {Pose} pose */
export function colourOf({ red, green, blue }) {
  return `#${[red, green, blue].map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;
}
