/** The characters that the relay has, and the one that this screen asks for. */

import { BUILT_IN } from "../rig/theme.js";
import { params, recall, remember } from "./page.js";
import { address } from "./relay.js";

/** @typedef {{id: string, name: string, kind: "drawn" | "pet", url: string, preview: string}} Entry */
/** @typedef {{default: string, active_pet: string | null, characters: Entry[], problems: string[]}} Wardrobe */

const PATIENCE_MS = 15000;

/** @returns {Promise<Wardrobe>} */
export async function readWardrobe() {
  const answer = await fetch(address("characters.json"), { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("the relay did not answer");
  });
  if (answer.status === 401) throw new Error("this screen needs its token");
  if (!answer.ok) throw new Error(`no relay lists characters here (HTTP ${answer.status})`);
  return answer.json();
}

/** @param {Wardrobe} wardrobe @param {string} id */
export function entryOf({ characters, active_pet }, id) {
  return characters.find((entry) => entry.id === (id === "pet" ? active_pet : id));
}

/** What the rig can load: a character's address, or the name of a built-in one. @param {string} id */
export async function locate(id) {
  // A built-in character also works with no token, and from a plain file server.
  if (BUILT_IN.includes(id)) return id;
  const wardrobe = await readWardrobe();
  const entry = entryOf(wardrobe, id);
  if (entry) {
    // A sheet is decoded only when it is worn, and then the relay says what is wrong with it.
    const answer = await fetch(entry.url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (answer.status === 422) throw new Error((await answer.json()).error);
    return entry.url;
  }
  if (id === "pet") throw new Error("Hermes has no active pet");
  const folder = id.replace(/^pet:/, "");
  const problem = wardrobe.problems.find((text) =>
    text
      .toLowerCase()
      .split(/[\\/:]/)
      .includes(folder),
  );
  throw new Error(
    problem ?? `there is no character “${id}”; use ${wardrobe.characters.map(({ id }) => id).join(", ")}`,
  );
}

export const askedInAddress = () => params.get("theme")?.trim().toLowerCase() || null;
export const picked = () => recall("character") || null;

/** @param {string} id or "" to follow the relay's settings */
export function keepPick(id) {
  const link = new URL(location.href);
  const isKept = remember("character", id);
  for (const fields of [params, link.searchParams]) {
    // With no storage, the address is the only place that outlasts a reload.
    if (id && !isKept) fields.set("theme", id);
    else fields.delete("theme");
  }
  history.replaceState(null, "", link);
}
