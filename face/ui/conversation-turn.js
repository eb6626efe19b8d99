/** Draws one turn, and touches only what changed, so that a reader keeps their place and their selection. */

/** @import { Turn, Unsent } from "./types.js" */
/** @typedef {Record<string, () => void>} Actions */

import { element } from "./page.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const CALENDAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const ASKING = { approval: "Asked for approval", choice: "Asked", notice: "Needed attention" };

const template = /** @type {HTMLTemplateElement} */ (element("turn"));

export const newRow = () => /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));

/** @param {HTMLElement} row @param {string} selector */
const part = (row, selector) => /** @type {HTMLElement} */ (row.querySelector(selector));
/** @param {string} tag @param {string} textContent */
const make = (tag, textContent, className = "") =>
  Object.assign(document.createElement(tag), { textContent, className });

/** @param {HTMLElement} parent @param {Node[]} wanted */
function patch(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, index) => {
    if (!present[index]) parent.append(node);
    else if (!present[index].isEqualNode(node)) present[index].replaceWith(node);
  });
  for (const extra of present.slice(wanted.length)) extra.remove();
}

/** @param {HTMLElement} target @param {string} text */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @param {number} seconds */
function timeOf(seconds) {
  const date = new Date(1000 * seconds);
  return (date.toDateString() === new Date().toDateString() ? CLOCK : CALENDAR).format(date);
}

/** @param {Turn} turn */
function stepsOf({ tools, questions, shown }) {
  const asked = questions.map(({ kind, text, answer }) => {
    const step = make("li", "", "question");
    step.append(make("small", ASKING[kind]), make("p", text));
    if (answer) step.append(make("b", `Answer: ${answer}`));
    return step;
  });
  const staged = shown.map(({ title, format }) => make("li", `On the stage: ${title || format}`));
  return [...tools.map((label) => make("li", label)), ...asked, ...staged];
}

/** @param {Turn} turn */
function answerOf({ html, answer }) {
  if (!html) return answer ? [make("p", answer, "plain")] : [];
  // As on the stage, the relay made this markup safe, and the page's policy backs that up.
  return [...Object.assign(document.createElement("template"), { innerHTML: html }).content.childNodes];
}

/** @param {Turn} turn */
function outcomeOf({ state, error, reason, in_doubt }) {
  if (in_doubt) return `${error}\nIt may have been done all the same, so check before you ask again.`;
  if (state === "dropped") return `Not answered: ${reason ?? "no reason was given"}`;
  return state === "stopped" ? "Stopped" : state === "failed" ? (error ?? "The answer failed.") : "";
}

/** @param {HTMLElement} row @param {Actions} actions */
function offer(row, actions) {
  const buttons = Object.entries(actions).map(([label, action]) => {
    const button = make("button", label);
    button.addEventListener("click", action);
    return button;
  });
  patch(part(row, ".actions"), buttons);
}

/** @param {HTMLElement} row @param {Turn} turn @param {Actions} actions */
export function drawTurn(row, turn, actions) {
  Object.assign(row.dataset, { turn: turn.state, spoken: turn.spoken });
  write(part(row, ".origin span"), [turn.room, timeOf(turn.at)].filter(Boolean).join(" · "));
  write(part(row, ".asked"), turn.text);
  patch(part(row, ".steps"), stepsOf(turn));
  patch(part(row, ".answer"), answerOf(turn));
  write(part(row, ".outcome"), outcomeOf(turn));
  offer(row, actions);
}

/** @param {HTMLElement} row @param {Unsent} ask @param {string} trouble @param {Actions} actions */
export function drawUnsent(row, ask, trouble, actions) {
  row.dataset.turn = trouble ? "failed" : "sending";
  write(part(row, ".origin span"), timeOf(ask.at));
  write(part(row, ".asked"), ask.text);
  write(part(row, ".outcome"), trouble || "Sending…");
  offer(row, trouble ? actions : {});
}
