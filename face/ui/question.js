/** The card for a pending question. */

/** @import { Question } from "./types.js" */

import { access } from "./access.js";
import { announce } from "./notices.js";
import { element, input, onSubmit, reason } from "./page.js";
import { currentToken } from "./pairing.js";
import { closePanel } from "./panel.js";
import { on, post } from "./relay.js";
import { stop } from "./stop.js";

/** A finger already on its way down was meant for whatever was there before. */
const ARM_MS = 500;
/** If the question outlasts its answer by this much, the answer went astray. */
const RETRY_MS = 5000;
const HEADINGS = { approval: "Approval needed", choice: "A question for you", notice: "Your attention is needed" };
/** Control characters and direction overrides could make a command read as another. */
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}]/gu;
const NAMES_ITS_PLACE = /^\w+ needs an approval[ ,]/;

const card = element("question");
const note = element("question-note");
/** @type {Question | null} */
let pending = null;
/** All that the card shows but the time. */
let drawn = "";
let deadline = Infinity;
let isLocked = true;
let unlocking = 0;
let ticking = 0;

function tick() {
  const left = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
  element("countdown").textContent = left === Infinity ? "" : left ? clock : "time is up";
  for (const button of card.querySelectorAll("button")) button.disabled = isLocked || left === 0;
}

/** @param {number} milliseconds */
function lockFor(milliseconds) {
  isLocked = true;
  tick();
  clearTimeout(unlocking);
  unlocking = setTimeout(() => {
    isLocked = false;
    tick();
  }, milliseconds);
}

/** @param {{choice: string} | {text: string}} answer */
async function send(answer) {
  if (!pending || isLocked) return;
  const about = drawn;
  lockFor(RETRY_MS);
  const outcome = await post("answer", { id: pending.id, ...answer }).then(() => "", reason);
  if (about !== drawn) return;
  note.textContent = outcome || "Answer sent.";
  if (outcome) lockFor(0);
}

/** @param {string} label @param {() => unknown} action */
function cardButton(label, action, className = "") {
  const button = Object.assign(document.createElement("button"), { textContent: label, className });
  // A touch screen aims its click at whatever is under the finger when it lifts.
  let pressedHere = false;
  button.addEventListener("pointerdown", () => {
    pressedHere = !isLocked;
  });
  button.addEventListener("click", ({ detail }) => (pressedHere || detail === 0) && action());
  return button;
}

/** @param {Question} question */
function buttonsFor({ id, kind, choices }) {
  if (kind === "choice") return choices.map((choice) => cardButton(choice, () => send({ choice })));
  const refusals = [cardButton("Stop", () => stop(id)), cardButton("Deny", () => send({ choice: "deny" }))];
  if (kind !== "approval" || !access.mayApprove) return refusals;
  return [...refusals, cardButton("Approve", () => send({ choice: "approve" }), "primary")];
}

/** For a card that this screen can answer. @param {Question} question */
function whereToApprove({ kind, text }) {
  if (kind === "notice")
    return NAMES_ITS_PLACE.test(text) ? "" : "To approve it, use the agent's own terminal or chat.";
  if (kind === "choice" || access.mayApprove) return "";
  const cause = currentToken() ? "Its token is wrong. " : "";
  return `This screen may deny, but not approve. ${cause}To approve, open the link that “embody run” prints.`;
}

/** @param {string} character */
const spellOut = (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** @param {Question} question */
function draw(question) {
  const { kind, text, choices } = question;
  // An approval that no body may give comes as a notice, and can only be denied.
  const isDeniable = kind === "notice" && choices.includes("deny");
  const canAnswer = (kind === "notice" ? isDeniable : question.answerable) && access.mayControl;
  const heading = HEADINGS[isDeniable ? "approval" : kind];
  card.dataset.kind = kind;
  card.toggleAttribute("data-deniable", isDeniable);
  element("question-kind").textContent = heading;
  element("question-text").textContent = kind === "approval" ? text.replace(UNSEEN, spellOut) : text;
  element("choices").replaceChildren(...(canAnswer ? buttonsFor(question) : []));
  element("own-answer").hidden = !(canAnswer && kind === "choice");
  input("own-text").value = "";
  if (canAnswer) {
    note.textContent = whereToApprove(question);
  } else {
    const listed = kind === "approval" ? [] : choices.filter((each) => each !== "deny").map((each) => `• ${each}`);
    note.textContent = [...listed, "Answer where the agent asked."].join("\n");
  }
  element("question-body").scrollTop = 0;
  closePanel();
  announce(`${heading}: ${text}`);
  lockFor(ARM_MS);
}

onSubmit("own-answer", () => send({ text: input("own-text").value }));

on("moment", ({ state, question }) => {
  const before = pending;
  pending = (state !== "lost" && question) || null;
  card.hidden = !pending;
  if (!pending) {
    clearInterval(ticking);
    ticking = 0;
    drawn = "";
    return;
  }
  const { expires_in, ...content } = pending;
  if (before?.id !== pending.id || before.expires_in !== expires_in) {
    deadline = performance.now() + 1000 * (expires_in ?? Infinity);
  }
  ticking ||= setInterval(tick, 250);
  if (JSON.stringify(content) === drawn) return;
  drawn = JSON.stringify(content);
  draw(pending);
});
