/** Stop ends what this screen can reach, and says why the rest goes on. */

import { access } from "./access.js";
import { toast } from "./notices.js";
import { element, reason } from "./page.js";
import { on, post } from "./relay.js";

const BUSY = ["thinking", "working", "waiting", "speaking"];

let state = "lost";

/** @param {string} [question] The id on the card whose Stop was pressed. */
export async function stop(question) {
  // The persona's state tells of neither.
  const isSounding = globalThis.speechSynthesis?.speaking || !element("end-ringing").hidden;
  const isAtRest = !BUSY.includes(state) && state !== "listening";
  try {
    const { out_of_reach } = await post("stop", { question });
    const news = out_of_reach ?? (isAtRest ? "There is nothing to stop." : "");
    if (news && !isSounding) toast(news);
  } catch (error) {
    toast(reason(error));
  }
}

for (const id of ["stop", "panel-stop"]) element(id).addEventListener("click", () => stop());

on("moment", ({ question, ...moment }) => {
  state = moment.state;
  // A card that can be denied has a Stop of its own.
  const isOnCard =
    question?.kind === "approval"
      ? question.answerable
      : question?.kind === "notice" && question.choices.includes("deny");
  element("stop").hidden = !(access.mayControl && BUSY.includes(state)) || Boolean(isOnCard);
});
