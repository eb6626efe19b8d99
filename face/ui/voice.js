/** The browser's own voice, for a home where no node can speak. */

import { access } from "./access.js";
import { cut, read, voiced } from "./captions.js";
import { moveMouth } from "./look.js";
import { toast } from "./notices.js";
import { element, params, recall, remember } from "./page.js";
import { on, wantSpeech } from "./relay.js";

/** The browser does not share its audio, so the mouth plays a few made-up syllables over and over. */
const SYLLABLES = [0.2, 0.7, 0.8, 0.4, 0.1, 0.5, 0.6, 0.2, 0.05, 0.6, 0.9, 0.7, 0.3, 0.1, 0.45, 0.3];
const STEP_SECONDS = 0.05;
const UNTOUCHED = "Touch the screen once, so that the browser may speak.";

const button = element("voice");
const note = button.appendChild(document.createElement("small"));
const hasVoice = "speechSynthesis" in window;
let enabled = hasVoice && params.get("view") !== "1" && (params.get("speak") ?? recall("speak")) === "1";
let moving = 0;
/** Nodes with a voice. While there is one, the relay gives the browser nothing to say. @type {string[]} */
let speakers = [];
/** What went wrong with the last sentence. */
let failure = "";
let hasSpoken = false;
let nodeSpeaks = false;

function closeMouth() {
  if (!moving) return;
  clearInterval(moving);
  moving = 0;
  moveMouth({ stop: true });
}

/** Why a screen that was told to speak does not. */
function obstacle() {
  if (!enabled) return "";
  if (speakers.length) return `Silent while ${speakers[0]} can speak.`;
  return failure || (hasSpoken || speechSynthesis.getVoices().length ? "" : "This browser has no voice.");
}

function show() {
  note.textContent = obstacle();
  note.hidden = !note.textContent;
  button.setAttribute("aria-description", note.textContent);
  button.setAttribute("aria-pressed", note.textContent ? "mixed" : String(enabled));
  button.hidden = !hasVoice || access.viewOnly || (nodeSpeaks && !enabled);
}

/** @param {string} cause */
function fail(cause) {
  if (cause && cause !== failure) toast(cause);
  failure = cause;
  show();
}

function hush() {
  if (enabled) speechSynthesis.cancel();
  closeMouth();
}

/** @param {string} text The caption. @param {string} words Its spoken form. @param {string} language */
function say(text, words, language) {
  const utterance = new SpeechSynthesisUtterance(words);
  // Otherwise the browser picks a voice for the page's language, which is English.
  utterance.lang = language;
  const babble = () => moveMouth({ mouth: SYLLABLES, step: STEP_SECONDS, delay: 0 });
  /** @type {ReturnType<typeof voiced> | undefined} */
  let caption;
  utterance.addEventListener("start", () => {
    clearInterval(moving);
    moving = setInterval(babble, 1000 * STEP_SECONDS * SYLLABLES.length);
    babble();
    caption = voiced(text);
    hasSpoken = true;
    fail("");
  });
  utterance.addEventListener("boundary", ({ charIndex }) => caption?.reach(charIndex / words.length));
  utterance.addEventListener("end", () => {
    closeMouth();
    caption?.end();
  });
  utterance.addEventListener("error", ({ error }) => {
    closeMouth();
    caption?.end();
    if (error === "canceled" || error === "interrupted") return;
    if (!caption) read(text);
    fail(error === "not-allowed" ? UNTOUCHED : `This browser could not speak (${error}).`);
  });
  speechSynthesis.speak(utterance);
}

button.setAttribute("aria-label", "Speak here");
button.addEventListener("click", () => {
  hush();
  enabled = !enabled;
  failure = "";
  remember("speak", enabled ? "1" : "0");
  wantSpeech(enabled);
  show();
});
wantSpeech(enabled);
document.addEventListener("click", () => failure === UNTOUCHED && fail(""));
if (hasVoice) speechSynthesis.onvoiceschanged = show;

on("controls", ({ abilities }) => {
  nodeSpeaks = abilities.includes("speak");
  show();
});
on("voices", ({ nodes }) => {
  speakers = nodes;
  show();
});
on("speech", ({ text, words, language = "" }) => {
  if (!text || !enabled) {
    hush();
    return cut();
  }
  // A sentence at a time, since many voices tell only when they start and end.
  const spoken = (words ?? text).split("\n");
  for (const [index, line] of text.split("\n").entries()) say(line, spoken[index] ?? line, language);
});
on("closed", hush);
