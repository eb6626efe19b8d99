/** Loads what the face wears: a character's folder, a theme file that recolours a built-in one, or a pet. */

import { readArt } from "./art.js";

/** @typedef {import("./art.js").Rules} Rules */
/** @typedef {Record<string, string>} Colors */
/** @typedef {{name: string, glasses: string, lashes: boolean, particles: number, colors: Colors,
 *   pivots: Record<string, number[]>, art: Record<string, import("./svg.js").Shape>}} Theme */
/** @typedef {import("./pet-frame.js").Pet & {colors: Colors}} Pet */
/** @typedef {Record<string, [(value: any) => boolean, string]>} Checks */

export const BUILT_IN = ["default", "minnie", "fox"];
export const HEX_COLOUR = /^#[0-9a-f]{6}$/i;
const PATIENCE_MS = 15000;
const PLAIN = { glasses: "none", lashes: false, particles: 28, pivots: {} };
/** @type {Record<string, string>} */
const OWNER_OF_HEAD = { robot: "default", librarian: "minnie" };

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
/** @param {unknown} value */
const isPoint = (value) =>
  Array.isArray(value) && value.length === 2 && value.every((n) => typeof n === "number" && Math.abs(n) <= 300);
/** @param {string[]} words @returns {Checks[string]} */
const oneOf = (words) => [(value) => words.includes(value), words.map((word) => `"${word}"`).join(" or ")];

/** @type {Checks} */
const LOOKS = {
  glasses: oneOf(["none", "round", "cat-eye"]),
  lashes: [(value) => typeof value === "boolean", "true or false"],
  particles: [(value) => Number.isInteger(value) && value >= 0 && value <= 200, "a whole number, 0 to 200"],
  colors: [isObject, "an object"],
};
/** @type {Checks} */
const OF_THEME = { base: oneOf(BUILT_IN), head: oneOf(Object.keys(OWNER_OF_HEAD)), ...LOOKS };
/** @type {Checks} */
const OF_CHARACTER = {
  version: [(value) => value === 1, "1; a later one needs a newer embody-mqtt"],
  name: [(value) => typeof value === "string" && /^.{1,40}$/u.test(value), "a text of 1 to 40 characters"],
  drawings: [(value) => isObject(value) && "head" in value, 'an object with a "head"'],
  pivots: [isObject, "an object"],
  ...LOOKS,
};

/** @param {string | URL} url */
async function fetchText(url) {
  const answer = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  // The relay has checked the character, and says what is wrong with it.
  if (answer.status === 422) throw new Error((await answer.json()).error);
  if (!answer.ok) throw new Error(`cannot read it (HTTP ${answer.status})`);
  return answer.text();
}

/** @param {string | URL} url */
export async function fetchJson(url) {
  const text = await fetchText(url);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not valid JSON (${/** @type {Error} */ (error).message})`);
  }
}

/** @param {string} path */
const ours = (path) => new URL(`../characters/${path}`, import.meta.url);

/** @param {Record<string, unknown>} given @param {Checks} checks */
function check(given, checks, within = "") {
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(checks, key)) {
      throw new Error(`unknown key "${within}${key}"; use ${Object.keys(checks).join(", ")}`);
    }
    if (!checks[key][0](value)) throw new Error(`${within}${key} must be ${checks[key][1]}`);
  }
}

/** @param {string[]} keys @param {Checks[string]} rule @returns {Checks} */
const each = (keys, rule) => Object.fromEntries(keys.map((key) => [key, rule]));

/** @param {Colors} base @param {Colors} own */
function recoloured(base, own = {}) {
  /** @param {unknown} value */
  const isColour = (value) => typeof value === "string" && HEX_COLOUR.test(value);
  check(own, each(Object.keys(base), [isColour, 'six hex digits, such as "#4df0e6"']), "colors.");
  return { ...base, ...own };
}

/** @param {any} own a character.json @param {Rules} rules */
function checkCharacter(own, rules) {
  check({ version: null, name: null, drawings: null, ...own }, OF_CHARACTER);
  /** @param {unknown} value */
  const isFile = (value) => typeof value === "string" && new RegExp(rules.file).test(value);
  check(own.drawings, each(rules.slots, [isFile, "the name of an .svg file in the same folder"]), "drawings.");
  const turning = ["ear", "antenna"];
  const needed = Object.fromEntries(turning.filter((slot) => slot in own.drawings).map((slot) => [slot, null]));
  check({ ...needed, ...own.pivots }, each(turning, [isPoint, "[x, y], each from -300 to 300"]), "pivots.");
}

/** A folder's drawings, with each colour that it names replaced by the one in `colors`.
 * @param {any} own a character.json @param {URL} url its address @param {Colors} colors @param {Rules} rules */
async function artOf(own, url, colors, rules) {
  // Reversed, so that the first of two names for one colour counts.
  const named = Object.entries(own.colors ?? {}).reverse();
  const repaint = new Map(named.map(([name, drawn]) => [drawn.toLowerCase(), colors[name]]));
  const drawings = Object.entries(own.drawings).map(([slot, file]) =>
    fetchText(new URL(file, url))
      .then((text) => [slot, readArt(text, slot, repaint, rules)])
      .catch((error) => {
        throw new Error(`${file}: ${error.message}`);
      }),
  );
  return Object.fromEntries(await Promise.all(drawings));
}

/** @param {any} own a theme file @param {Rules} rules @returns {Promise<Theme>} */
async function readTheme(own, rules) {
  check(own, OF_THEME);
  const baseName = own.base ?? "default";
  const url = ours(`${OWNER_OF_HEAD[own.head] ?? baseName}/character.json`);
  const [base, head] = await Promise.all([fetchJson(ours(`${baseName}/character.json`)), fetchJson(url)]);
  const colors = recoloured(base.colors, own.colors);
  return { ...PLAIN, ...base, ...own, colors, pivots: head.pivots ?? {}, art: await artOf(head, url, colors, rules) };
}

/** @param {string} nameOrUrl @returns {Promise<Theme | Pet>} */
async function read(nameOrUrl) {
  const isBuiltIn = BUILT_IN.includes(nameOrUrl);
  if (!isBuiltIn && !/[./]/.test(nameOrUrl)) throw new Error(`use ${oneOf(BUILT_IN)[1]} or a JSON file`);
  const url = isBuiltIn ? ours(`${nameOrUrl}/character.json`) : new URL(nameOrUrl, document.baseURI);
  const [own, rules, usual] = await Promise.all(
    [url, ours("rules.json"), ours("default/character.json")].map(fetchJson),
  );
  if (!isObject(own)) throw new Error("it must be a JSON object");
  if (own.kind === "pet") return { colors: usual.colors, ...own, url: url.href, sheet: new URL(own.sheet, url).href };
  if (!("version" in own || "drawings" in own)) return readTheme(own, rules);
  checkCharacter(own, rules);
  const colors = recoloured(usual.colors, own.colors);
  return { ...PLAIN, ...own, colors, art: await artOf(own, url, colors, rules) };
}

/** @param {string} nameOrUrl a built-in name, or the URL of a JSON file @returns {Promise<Theme | Pet>} */
export function loadTheme(nameOrUrl) {
  return read(nameOrUrl).catch((error) => {
    throw new Error(`Theme ${nameOrUrl}: ${error.message}`);
  });
}
