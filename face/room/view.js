/** What the page shows of its room: a badge, a notice when something is wrong, and a part of the panel. */

import { access } from "../ui/access.js";
import { element, input, onSubmit } from "../ui/page.js";
import { closePanel } from "../ui/panel.js";
import { on } from "../ui/relay.js";
import { retryMicrophone } from "./microphone.js";
import { chooseRoom, takeRoom } from "./room.js";
import { room, TROUBLES, watch } from "./state.js";

/** @typedef {{title: string, advice: string, action?: [string, () => void]}} Notice */

/** Why the relay has no rooms to give. @type {string | null} */
let whyNot = null;
let isNaming = false;
let dismissed = "";

/** @param {string} text */
const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");
const leave = () => chooseRoom("");

/** @returns {Notice | null} */
function notice() {
  if (!room.name) return null;
  if (room.isReplaced) {
    const advice = "This one neither listens nor speaks.";
    return { title: `Another tab has taken over ${room.name}`, advice, action: ["Take it back", takeRoom] };
  }
  if (room.refusal) {
    const title = `This screen cannot be ${room.name}`;
    return { title, advice: sentence(room.refusal), action: access.viewOnly ? undefined : ["Try again", takeRoom] };
  }
  if (!room.session) return null;
  const touch = { title: "Touch the screen", advice: "The browser plays no sound until you do." };
  if (!room.trouble || room.isMuted) return room.needsTouch ? touch : null;
  const [title, advice] = TROUBLES[room.trouble];
  if (room.needsTouch && dismissed === title) return touch;
  const mayRetry = room.trouble !== "insecure" && room.trouble !== "asking";
  return { title, advice, action: mayRetry ? ["Try again", retryMicrophone] : undefined };
}

function microphoneWords() {
  if (room.isMicrophoneOpen) return "Mic on";
  if (room.isMuted && room.session) return "Muted";
  return room.trouble && room.session ? "No mic" : "Mic off";
}

/** Writing the same words again would make a screen reader repeat them. @param {Element | null} node */
function write(node, text = "") {
  if (node && node.textContent !== text) node.textContent = text;
}

function paint() {
  const now = notice();
  if (!now) dismissed = "";
  document.body.toggleAttribute("data-room", Boolean(room.session));
  for (const badge of document.querySelectorAll(".room-badge")) {
    badge.toggleAttribute("hidden", !room.session && !room.isMicrophoneOpen);
    badge.toggleAttribute("data-open", room.isMicrophoneOpen);
    badge.querySelector("use")?.setAttribute("href", room.isMicrophoneOpen ? "#i-mic" : "#i-muted");
    write(badge.querySelector(".standing"), microphoneWords());
    write(badge.querySelector(".name"), room.name);
  }

  element("room-notice").hidden = !now || now.title === dismissed;
  write(element("room-title"), now?.title);
  write(element("room-advice"), now?.advice);
  for (const id of ["room-action", "room-mend"]) {
    element(id).hidden = !now?.action;
    write(element(id), now?.action?.[0]);
  }
  element("room-dismiss").hidden = !now?.action && room.trouble !== "insecure" && !room.refusal;

  element("be-room").hidden = Boolean(room.name);
  element("be-room").ariaExpanded = String(isNaming);
  element("room-tile").hidden = !room.name && !isNaming;
  element("room-form").hidden = Boolean(room.name || whyNot);
  element("leave-room").hidden = !room.name;
  const offer = whyNot ? sentence(whyNot) : "This screen will listen and speak, with its own microphone and speaker.";
  const standing = now ? `${now.title}. ${now.advice}` : `This screen is the room ${room.name}.`;
  write(element("room-standing"), room.name ? standing : offer);
}

for (const id of ["room-action", "room-mend"]) element(id).addEventListener("click", () => notice()?.action?.[1]());
element("room-dismiss").addEventListener("click", () => {
  dismissed = element("room-title").textContent ?? "";
  paint();
});
element("leave-room").addEventListener("click", leave);
element("be-room").addEventListener("click", () => {
  isNaming = !isNaming;
  paint();
  element("room-tile").scrollIntoView({ block: "nearest" });
  input("room-name").focus();
});
onSubmit("room-form", () => {
  isNaming = false;
  chooseRoom(input("room-name").value.trim());
  closePanel();
});

on("settings", ({ rooms }) => {
  whyNot = rooms?.why_not ?? null;
  paint();
});
watch(paint);
