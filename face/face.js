/** Starts the page. Each part in ui/ and room/ listens to the relay for itself. */

import "./ui/access.js";
import "./ui/agents.js";
import "./ui/awake.js";
import "./ui/captions.js";
import "./ui/conversation.js";
import "./ui/names.js";
import "./ui/panel.js";
import "./ui/question.js";
import "./ui/stage.js";
import "./ui/talk.js";
import "./ui/timers.js";
import "./ui/touch.js";
import "./ui/voice.js";
import "./room/view.js";
import { dress, LOST } from "./ui/look.js";
import { element, input, onSubmit, params } from "./ui/page.js";
import { offerToken } from "./ui/pairing.js";
import { emit, follow, on } from "./ui/relay.js";

function preview() {
  const state = params.get("state") ?? "idle";
  element("preview").hidden = false;
  emit("moment", {
    state,
    mood: params.get("mood") ?? "neutral",
    expression: params.get("expression") ?? undefined,
    status: params.get("label") ?? params.get("expression") ?? params.get("mood") ?? state,
  });
  dress();
}

async function start() {
  if (["state", "mood", "expression", "t"].some((name) => params.has(name))) return preview();
  // A theme alone restyles the live face, unless a plain file server has no relay to offer.
  if (params.has("theme") && (await fetch("config").catch(() => null))?.status === 404) return preview();

  onSubmit("locked", () => {
    offerToken(input("token").value.trim());
    input("token").value = "";
  });
  on("settings", () => {
    element("locked").hidden = true;
  });
  on("moment", (moment) => moment === LOST || element("refusal").replaceChildren());
  on("closed", ({ status, cause }) => {
    element("refusal").textContent = cause ? `The relay refused this screen: ${cause}.` : "";
    element("locked").hidden = status !== 401;
    emit("moment", LOST);
  });
  follow();
}

start();
