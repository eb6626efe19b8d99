/** Makes this tab a room: asks the relay for it, and tells the relay what the tab can do. */

import { access } from "../ui/access.js";
import { params, recall, remember } from "../ui/page.js";
import { claimRoom, on, reconnect } from "../ui/relay.js";
import { reporter } from "./link.js";
import { room, TROUBLES, update, watch } from "./state.js";
import "./microphone.js";
import "./speaker.js";

const RETRY_MS = 15000;
const VIEW_ONLY = "a view-only face cannot be a room";
const UNTOUCHED = "The browser plays and records no sound until its page is touched";

// Not randomUUID, which a page without HTTPS lacks.
const tab = crypto.getRandomValues(new Uint32Array(3)).join("-");
/** Only a person's act takes the room from another tab. Every later request just resumes. */
let mayTakeOver = true;
let retryTimer = 0;

function claim() {
  const isClaiming = room.name && !room.isReplaced && !access.viewOnly;
  claimRoom(isClaiming ? { room: room.name, tab, resume: mayTakeOver ? "" : "1" } : null);
}

/** @param {string} name Empty for a plain face. */
function become(name) {
  mayTakeOver = true;
  update({ name, session: "", isReplaced: false, refusal: name && access.viewOnly ? VIEW_ONLY : "" });
  claim();
  reconnect();
}

export const takeRoom = () => become(room.name);

/** The choice outlasts a reload. @param {string} name Empty for a plain face. */
export function chooseRoom(name) {
  const address = new URL(location.href);
  address.searchParams.delete("room");
  if (name) address.searchParams.delete("node");
  if (!remember("room", name) && name) address.searchParams.set("room", name);
  history.replaceState(null, "", address);
  if (name) params.delete("node");
  become(name);
}

const report = reporter("status", () => ({
  microphone: room.trouble ? TROUBLES[room.trouble][0] : room.isDeaf ? UNTOUCHED : null,
  speaker: room.needsTouch ? UNTOUCHED : null,
  cancels_echo: room.cancelsEcho,
}));
watch(report);

on("settings", () => {
  if (room.name && access.viewOnly) update({ refusal: VIEW_ONLY });
  claim();
});

on("room", ({ session = "", error = "", replaced = false }) => {
  mayTakeOver = false;
  update({ session, refusal: error, isReplaced: replaced });
  claim();
  // A place may come free.
  if (error) retryTimer = setTimeout(reconnect, RETRY_MS);
});

on("hangup", () => {
  clearTimeout(retryTimer);
  update({ session: "" });
});

on("controls", ({ mic_muted }) => update({ isMuted: Boolean(mic_muted) }));

// An address that asks for a node, or only to look, outranks what the screen remembers.
const remembered = params.has("node") || params.get("view") === "1" ? null : recall("room");
update({ name: (params.get("room") ?? remembered ?? "").trim() });
