/** The control panel. A switch shows what the device reports, never what was pressed. */

import "./stop.js";
import "./trouble.js";
import { access } from "./access.js";
import { watchMicrophone } from "./meter.js";
import { toast } from "./notices.js";
import { dialog, element, input } from "./page.js";
import { closePicker, openPicker } from "./picker.js";
import { command, on } from "./relay.js";
import { slider } from "./slider.js";

const SLIDERS = /** @type {const} */ (["brightness", "volume", "mic_gain"]);

const panel = dialog("panel");
const confirmation = dialog("confirm");
const devices = input("node");
/** @type {string | null} */
let node = null;

/** @param {string} id @param {() => unknown} action */
const onClick = (id, action) => element(id).addEventListener("click", action);
/** @param {string} id */
const isOff = (id) => element(id).ariaPressed !== "true";

export function closePanel() {
  confirmation.close();
  panel.close();
  closePicker();
}

for (const name of SLIDERS) slider(name);
onClick("open-panel", () => {
  panel.showModal();
  watchMicrophone();
});
onClick("close-panel", closePanel);
onClick("close-picker", closePanel);
onClick("open-picker", () => {
  closePanel();
  openPicker();
});
onClick("mute", () => command("mic_mute", { muted: isOff("mute") }));
onClick("night", () => command("sleep", { sleep: isOff("night") }));
onClick("power", () => confirmation.showModal());
onClick("confirm-no", () => confirmation.close());
onClick("confirm-yes", async () => {
  confirmation.close();
  if (await command("shutdown", { confirm: true })) toast(`Asked ${node} to power off.`);
});

for (const sheet of [panel, dialog("picker")]) {
  sheet.addEventListener("click", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = sheet.getBoundingClientRect();
    if (target === sheet && (clientX < left || clientX > right || clientY < top || clientY > bottom)) closePanel();
  });
}

devices.addEventListener("change", () => {
  const address = new URL(location.href);
  address.searchParams.set("node", devices.value);
  location.replace(address);
});

on("settings", ({ persona }) => {
  element("panel-name").textContent = persona.name;
});

on("moment", ({ sleep }) => {
  element("open-panel").hidden = !access.mayControl;
  element("night").ariaPressed = String(Boolean(sleep));
  if (!access.mayControl) closePanel();
});

on("controls", (controls) => {
  // A confirmation is for the device that it named.
  if (controls.node !== node) confirmation.close();
  node = controls.node;
  element("confirm-title").textContent = `Power off ${node}?`;
  element("power").hidden = !controls.abilities.includes("power");
  element("mute").hidden = controls.mic_muted === null;
  element("mute").ariaPressed = String(Boolean(controls.mic_muted));
  element("meter").hidden = !controls.abilities.includes("listen") && controls.mic_gain === null;
  element("levels").hidden = element("meter").hidden && SLIDERS.every((name) => controls[name] === null);
  devices.replaceChildren(...controls.nodes.map((id) => new Option(id, id)));
  if (!node) devices.prepend(Object.assign(new Option("Device", ""), { disabled: true }));
  devices.value = node ?? "";
  devices.hidden = controls.nodes.every((id) => id === node);
});

// Only at the controls, or about our microphone: another script's mistake is not this screen's news.
on("refused", ({ topic, error }) => {
  // A room shows the trouble with its own microphone in a notice.
  if (error === element("room-title").textContent && !element("room-notice").hidden) return;
  if (panel.open || topic.endsWith(`/nodes/${devices.value}/cmd/ptt`)) toast(error);
});
