/** Keeps a wall tablet's screen on. Browsers allow it over HTTPS and on localhost, and end it on hiding. */

import { params } from "./page.js";

function stayAwake() {
  if (document.hidden || params.get("awake") === "0") return;
  navigator.wakeLock?.request("screen").catch((error) => console.debug("The screen may sleep:", error));
}

document.addEventListener("visibilitychange", stayAwake);
// Safari grants it only after a touch.
addEventListener("click", stayAwake, { once: true });
stayAwake();
