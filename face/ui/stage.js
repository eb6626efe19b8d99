/** The stage: text, Markdown or an image beside the face. */

import { access } from "./access.js";
import { announce } from "./notices.js";
import { element } from "./page.js";
import { closePanel } from "./panel.js";
import { command, on } from "./relay.js";

const stage = element("stage");
const body = element("stage-body");
/** Each new connection repeats what is on the stage. */
let latest = "";

function clear() {
  stage.hidden = true;
  body.replaceChildren();
}

/** A screen that may only look closes its own stage; any other closes them all. */
function close() {
  clear();
  if (access.mayControl) command("show", { action: "hide" });
}

/** @param {string} src @param {string} alt */
function picture(src, alt) {
  const image = Object.assign(new Image(), { src, alt });
  image.addEventListener("error", () => image.replaceWith("This image could not be read."));
  return image;
}

element("close-stage").addEventListener("click", close);
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && stage.offsetParent && !document.querySelector("dialog[open]")) close();
});

on("show", ({ show }) => {
  const isNews = JSON.stringify(show) !== latest;
  latest = JSON.stringify(show);
  if (!show) return clear();
  if (isNews) closePanel();
  else if (!stage.hidden) return;
  element("stage-title").textContent = show.title;
  body.dataset.format = show.format;
  // The page's only markup from outside. The relay made it safe, and the page's policy backs that up.
  if (show.format === "markdown") body.innerHTML = show.html ?? "";
  else body.replaceChildren(show.format === "image" ? picture(show.content, show.title || "Image") : show.content);
  // A kiosk has no way back from another page.
  for (const link of body.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  stage.hidden = false;
  body.scrollTop = 0;
  announce(`On display: ${show.title || show.format}`);
});

on("closed", clear);
