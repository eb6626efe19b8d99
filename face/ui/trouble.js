/** Says why this screen is locked out, has no device, or cannot be heard. */

/** @import { Controls } from "./types.js" */

import { element, params } from "./page.js";
import { currentToken } from "./pairing.js";
import { on } from "./relay.js";

const [onScene, inPanel, ofToken] = ["p", "p", "span"].map((tag) =>
  Object.assign(document.createElement(tag), { className: "trouble", role: "status" }),
);

/** @param {Controls} controls */
function troubleWith({ node, nodes, system_muted }) {
  const wanted = params.get("node");
  if (wanted && !node) {
    const others = nodes.length ? `Connected now: ${nodes.join(", ")}.` : "No other is, either.";
    return `No device called “${wanted}” is connected. ${others}`;
  }
  if (!system_muted.length) return "";
  const them = system_muted.length > 1 ? "them" : "it";
  return `The system has muted the ${system_muted.join(" and the ")}. Unmute ${them} in the sound settings of ${node}.`;
}

/** A live region is read out again whenever it is written. @param {HTMLElement} place @param {string} text */
function write(place, text) {
  if (place.textContent !== text) place.textContent = text;
}

/** @param {string} text */
function show(text) {
  for (const place of [onScene, inPanel]) write(place, text);
}

element("locked").before(onScene);
element("panel-body").prepend(inPanel);
element("locked").querySelector("p")?.prepend(ofToken);

on("controls", (controls) => show(troubleWith(controls)));
on("closed", ({ status }) => {
  show("");
  write(ofToken, status === 401 && currentToken() ? "That token is wrong. " : "");
});
element("locked").addEventListener("submit", () => write(ofToken, ""));
