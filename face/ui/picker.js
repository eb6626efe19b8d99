/** The picker: every character that the relay has, with a preview. A pick is for this screen alone. */

/** @import { Entry, Wardrobe } from "./wardrobe.js" */

import { dress, dressTrouble } from "./look.js";
import { dialog, element, reason } from "./page.js";
import { askedInAddress, entryOf, keepPick, picked, readWardrobe } from "./wardrobe.js";

const picker = dialog("picker");
const list = element("characters");

/** @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} fields */
const make = (tag, fields) => Object.assign(document.createElement(tag), fields);

/** @param {string[]} problems */
function showProblems(problems) {
  const distinct = [...new Set(problems.filter(Boolean))];
  element("picker-problems").replaceChildren(...distinct.map((textContent) => make("li", { textContent })));
}

/** Marks what is on the face, never what was pressed. @param {Wardrobe} wardrobe @param {string} trouble */
function markWorn(wardrobe, trouble) {
  const worn = entryOf(wardrobe, element("character").dataset.worn || wardrobe.default);
  for (const button of list.querySelectorAll("button")) button.ariaPressed = String(button.value === worn?.id);
  showProblems([trouble, ...wardrobe.problems]);
}

/** @param {Wardrobe} wardrobe @param {string} id */
async function pick(wardrobe, id) {
  // The home's own character is no pick, so that the screen follows a later change of the settings.
  const wanted = id === wardrobe.default ? "" : id;
  keepPick(wanted);
  const isWorn = await dress();
  const trouble = dressTrouble();
  if (!isWorn && (askedInAddress() ?? picked() ?? "") === wanted) {
    keepPick(element("character").dataset.worn ?? "");
    await dress();
  }
  markWorn(wardrobe, trouble);
}

/** @param {Wardrobe} wardrobe @param {Entry} entry */
function choice(wardrobe, { id, name, kind, preview }) {
  const button = make("button", { type: "button", value: id, title: id });
  const notes = [kind === "pet" && "pet", id === wardrobe.default && "default"].filter(Boolean);
  button.append(
    make("img", { loading: "lazy", src: preview, alt: "" }),
    make("span", { textContent: name, dir: "auto" }),
    make("small", { textContent: notes.join(", ") }),
  );
  button.addEventListener("click", () => pick(wardrobe, id));
  return button;
}

export async function openPicker() {
  showProblems([]);
  picker.showModal();
  try {
    const wardrobe = await readWardrobe();
    list.replaceChildren(...wardrobe.characters.map((entry) => choice(wardrobe, entry)));
    markWorn(wardrobe, dressTrouble());
    list.querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "nearest", inline: "center" });
  } catch (error) {
    list.replaceChildren();
    showProblems([`The characters did not load: ${reason(error)}.`]);
  }
}

export const closePicker = () => picker.close();
