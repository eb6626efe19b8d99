/** Draws what the relay says. */

import { look } from "./looks.js";
import { follow } from "./relay.js";

const LOST = { state: "lost", expression: "idle", mood: "neutral", status: "no connection" };
const GREY = "#3a404d";

let palette = { states: {}, moods: {} };

function colour(state, mood) {
  if (state === "lost") return GREY;
  const moodShows = mood !== "neutral" && (state === "idle" || state === "speaking");
  return (moodShows ? palette.moods[mood] : palette.states[state]) ?? GREY;
}

function draw(frame) {
  const { state, expression, mood, status } = frame.state === "lost" ? LOST : frame;
  const { eye, mouth } = look(state, expression);
  Object.assign(document.body.dataset, { state, expression, mood });
  document.body.style.setProperty("--glow", colour(state, mood));
  for (const path of document.querySelectorAll(".eye")) path.setAttribute("d", eye);
  document.getElementById("mouth").setAttribute("d", mouth);
  document.getElementById("wordmark").textContent = status;
}

draw(LOST);
follow({
  settings(settings) {
    palette = settings;
    document.title = settings.persona.name;
    document.getElementById("demo").hidden = !settings.demo;
    document.getElementById("locked").hidden = true;
  },
  frame: draw,
  lost(locked) {
    document.getElementById("locked").hidden = !locked;
    draw(LOST);
  },
});
