/** The browser's own voice, for a home where no node can speak. */

import { access } from "./access.js";
import { moveMouth } from "./look.js";
import { toast } from "./notices.js";
import { element, params, recall, remember } from "./page.js";
import { emit, on, wantSpeech } from "./relay.js";

/** The browser does not share its audio, so the mouth plays a few made-up syllables over and over. */
const SYLLABLES = [0.2, 0.7, 0.8, 0.4, 0.1, 0.5, 0.6, 0.2, 0.05, 0.6, 0.9, 0.7, 0.3, 0.1, 0.45, 0.3];
const STEP_SECONDS = 0.05;

const button = element("voice");
const hasVoice = "speechSynthesis" in window;
let enabled = hasVoice && params.get("view") !== "1" && (params.get("speak") ?? recall("speak")) === "1";
let moving = 0;

function closeMouth() {
  if (!moving) return;
  clearInterval(moving);
  moving = 0;
  moveMouth({ stop: true });
}

function hush() {
  if (enabled) speechSynthesis.cancel();
  closeMouth();
}

/** @param {string} text The caption. @param {string} words Its spoken form. */
function say(text, words = text) {
  const utterance = new SpeechSynthesisUtterance(words);
  const babble = () => moveMouth({ mouth: SYLLABLES, step: STEP_SECONDS, delay: 0 });
  utterance.addEventListener("start", () => {
    clearInterval(moving);
    moving = setInterval(babble, 1000 * STEP_SECONDS * SYLLABLES.length);
    babble();
    emit("said", { text });
  });
  utterance.addEventListener("end", closeMouth);
  utterance.addEventListener("error", ({ error }) => {
    closeMouth();
    if (error === "not-allowed") toast("Touch the screen once, so that the browser may speak.");
    else if (error !== "canceled" && error !== "interrupted") toast(`This browser could not speak (${error}).`);
  });
  speechSynthesis.speak(utterance);
}

function apply() {
  button.ariaPressed = String(enabled);
  wantSpeech(enabled);
}

button.addEventListener("click", () => {
  hush();
  enabled = !enabled;
  remember("speak", enabled ? "1" : "0");
  apply();
});
apply();

on("controls", ({ abilities }) => {
  button.hidden = !hasVoice || access.viewOnly || (abilities.includes("speak") && !enabled);
});
on("speech", ({ text, words }) => (text && enabled ? say(text, words) : hush()));
on("closed", hush);
