/** The ask box, and the answer as it streams in. */

import { toast } from "./notices.js";
import { dialog, element, input, onSubmit, reason } from "./page.js";
import { on, post } from "./relay.js";

const ACKNOWLEDGE_MS = 5000;
/** An error this young was not read before a lost connection closed the panel over it. */
const UNREAD_MS = 2000;

const box = input("ask-text");
const answer = element("answer");
/** @type {{id: string, text: string, seq: number} | null} */
let open = null;
let patience = 0;
let failedAt = -Infinity;

const reveal = () => element("exchange").scrollIntoView({ block: "end" });

/** @param {string | null} error */
function finish(error) {
  if (!open) return;
  clearTimeout(patience);
  // What was typed comes back, to be sent again.
  if (error) box.value ||= open.text;
  open = null;
  answer.ariaBusy = "false";
  element("ask-error").textContent = error;
  reveal();
  failedAt = error ? performance.now() : -Infinity;
  if (error && !dialog("panel").open) toast(error);
}

onSubmit("ask", () => {
  const text = box.value.trim();
  if (!text) return;
  // randomUUID needs HTTPS, which a tablet on the home network may lack.
  const id = `face-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  open = { id, text, seq: -1 };
  box.value = answer.textContent = element("ask-error").textContent = "";
  answer.ariaBusy = "true";
  element("asked").textContent = text;
  element("exchange").hidden = false;
  reveal();
  clearTimeout(patience);
  patience = setTimeout(() => finish("No agent took the question. Is one connected?"), ACKNOWLEDGE_MS);
  post("ask", { id, text }).catch((error) => open?.id === id && finish(reason(error)));
});

on("reply", ({ id, seq, text, final, error }) => {
  if (id !== open?.id || (seq <= open.seq && !error)) return;
  clearTimeout(patience);
  // Pieces are not stored, so one that passed while a link was down is gone.
  if (seq > Math.max(open.seq, 0) + 1 && !error) return finish("Part of the answer was lost with the connection.");
  open.seq = seq;
  answer.append(text ?? "");
  reveal();
  if (final || error) finish(error);
});

on("settings", ({ persona }) => {
  box.placeholder = `Ask ${persona.name}…`;
});
on("moment", ({ state }) => {
  if (state !== "lost") return;
  finish("The connection was lost before the answer ended.");
  if (performance.now() - failedAt < UNREAD_MS) toast(element("ask-error").textContent ?? "");
});
