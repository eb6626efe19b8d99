/** Puts a character of any kind into an element. */

import { HeadFigure } from "./head.js";
import { Performer } from "./performer.js";
import { createPet } from "./pet.js";
import { fetchJson, loadTheme } from "./theme.js";

export { loadTheme };

/** @typedef {import("./theme.js").Theme} Theme */
/** @typedef {import("./theme.js").Pet} Pet */

/** @type {Promise<import("./looks.js").Poses> | undefined} */
let loadingPoses;

/** @param {HTMLElement} container @param {{theme?: Theme | Pet | string, seed?: number}} options */
export async function createCharacter(container, { theme = "default", seed = 1 } = {}) {
  loadingPoses ??= fetchJson(new URL("poses.json", import.meta.url)).catch((error) => {
    loadingPoses = undefined;
    throw new Error(`poses.json: ${error.message}`);
  });
  const [poses, worn] = await Promise.all([loadingPoses, typeof theme === "string" ? loadTheme(theme) : theme]);
  if ("sheet" in worn) return createPet(container, { theme: worn, poses, seed });
  return new Performer(container, new HeadFigure(worn, poses, seed));
}
