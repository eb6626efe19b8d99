/** The ask box. Its draft outlasts a reload. */

import { access } from "./access.js";
import { ask } from "./conversation-outbox.js";
import { toast } from "./notices.js";
import { element, input, onSubmit, recall, remember } from "./page.js";
import { on } from "./relay.js";

/** The protocol's limit for a text. */
const MAX_BYTES = 32 * 1024;
/** A longer name would wrap in the box. */
const SHORT_NAME = 20;

const box = input("ask-text");

/** @param {string} text */
function write(text) {
  box.value = text;
  remember("draft", text);
}

/** Puts a text back in the box, after any draft. @param {string} text */
export function edit(text) {
  write(box.value.trim() && box.value !== text ? `${box.value}\n${text}` : text);
  box.focus();
}

function submit() {
  const text = box.value.trim();
  if (!text) return;
  if (new Blob([text]).size > MAX_BYTES) return toast("That is too long to send. The limit is 32 KiB.");
  ask(text);
  write("");
  element("ask").dispatchEvent(new Event("asked"));
}

box.value = recall("draft") ?? "";
box.addEventListener("input", () => remember("draft", box.value));
box.addEventListener("keydown", (event) => {
  // Here the space bar types, and is not the talk button.
  if (event.code === "Space") event.stopPropagation();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submit();
});
// The box keeps the focus, so that the keyboard stays and the button does not move under the finger.
element("send").addEventListener("mousedown", (event) => event.preventDefault());
onSubmit("ask", submit);

on("settings", ({ persona }) => {
  box.placeholder = persona.name.length > SHORT_NAME ? "Ask…" : `Ask ${persona.name}…`;
  element("ask").hidden = access.viewOnly;
});
