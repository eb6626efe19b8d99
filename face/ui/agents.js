/** With several agents, a row says what each is doing, and which one needs a person. */

/** @import { Agent } from "./types.js" */

import { announce } from "./notices.js";
import { element } from "./page.js";
import { on } from "./relay.js";

const MOST_SHOWN = 4;
const row = element("agents");

/** @type {Agent[]} */
let agents = [];
/** The question on the card. @type {string | undefined} */
let questionId;

/** @param {string} className @param {string} textContent */
const span = (className, textContent) =>
  Object.assign(document.createElement("span"), { className, textContent, dir: "auto" });

/** @param {Agent} agent */
function chip({ name, state, needs_person }) {
  const item = document.createElement("li");
  item.dataset.agent = needs_person ? "waiting" : state;
  item.append(span("name", name), span("doing", needs_person ? "needs you" : state));
  return item;
}

/** Each keeps its place, and those who need a person or are busy are the last to be left out. */
function chips() {
  const urgency = (/** @type {Agent} */ agent) => (agent.needs_person ? 2 : Number(agent.state !== "idle"));
  const kept = [...agents].sort((one, other) => urgency(other) - urgency(one)).slice(0, MOST_SHOWN);
  const items = agents.filter((agent) => kept.includes(agent)).map(chip);
  const more = Object.assign(document.createElement("li"), { textContent: `+${agents.length - kept.length} more` });
  return agents.length > kept.length ? [...items, more] : items;
}

function nameAsker() {
  const asker = agents.find(({ question }) => question && question === questionId);
  element("question-agent").textContent = asker ? `From ${asker.name}` : "";
}

/** @param {Agent[]} given */
function show(given) {
  const known = new Set(agents.filter((agent) => agent.needs_person).map(({ name }) => name));
  for (const { name, needs_person } of given) if (needs_person && !known.has(name)) announce(`${name} needs you`);
  agents = given;
  row.hidden = !agents.length;
  row.replaceChildren(...chips());
  nameAsker();
}

on("agents", (given) => show(given.agents));
on("moment", ({ question }) => {
  if (question?.id === questionId) return;
  questionId = question?.id;
  nameAsker();
});
// A new stream starts with them, if there are still several.
on("hangup", () => agents.length && show([]));
