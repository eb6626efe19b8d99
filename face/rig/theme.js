/** Themes: JSON files that hold only what differs from their base. */

/** @typedef {{head: string, glasses: string, lashes: boolean, particles: number, colors: Record<string, string>}} Theme */

const BUILT_IN = ["default", "minnie"];
const PATIENCE_MS = 15000;
export const HEX_COLOUR = /^#[0-9a-f]{6}$/i;

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {Record<string, [(value: any) => boolean, string]>} */
const RULES = {
  base: [(value) => BUILT_IN.includes(value), '"default" or "minnie"'],
  head: [(value) => ["robot", "librarian"].includes(value), '"robot" or "librarian"'],
  glasses: [(value) => ["none", "round", "cat-eye"].includes(value), '"none", "round" or "cat-eye"'],
  lashes: [(value) => typeof value === "boolean", "true or false"],
  particles: [(value) => Number.isInteger(value) && value >= 0 && value <= 200, "a whole number, 0 to 200"],
  colors: [isObject, "an object"],
};

/** @param {string | URL} url */
export async function fetchJson(url) {
  const answer = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok) throw new Error(`cannot read it (HTTP ${answer.status})`);
  return answer.json().catch((error) => {
    throw new Error(`it is not valid JSON (${error.message})`);
  });
}

/** @param {string} nameOrUrl @returns {Promise<Theme>} */
async function read(nameOrUrl) {
  const isBuiltIn = BUILT_IN.includes(nameOrUrl);
  if (!isBuiltIn && !/[./]/.test(nameOrUrl)) throw new Error('use "default", "minnie" or a JSON file');
  const own = await fetchJson(isBuiltIn ? new URL(`../themes/${nameOrUrl}.json`, import.meta.url) : nameOrUrl);
  if (nameOrUrl === "default") return own;
  if (!isObject(own)) throw new Error("it must be a JSON object");
  for (const [key, value] of Object.entries(own)) {
    if (!Object.hasOwn(RULES, key)) throw new Error(`unknown key "${key}"; use ${Object.keys(RULES).join(", ")}`);
    if (!RULES[key][0](value)) throw new Error(`${key} must be ${RULES[key][1]}`);
  }
  const base = await read(own.base ?? "default");
  for (const [key, value] of Object.entries(own.colors ?? {})) {
    if (!Object.hasOwn(base.colors, key)) {
      throw new Error(`unknown key "colors.${key}"; use ${Object.keys(base.colors).join(", ")}`);
    }
    if (typeof value !== "string" || !HEX_COLOUR.test(value)) {
      throw new Error(`colors.${key} must be six hex digits, such as "#4df0e6"`);
    }
  }
  return { ...base, ...own, colors: { ...base.colors, ...own.colors } };
}

/** @param {string} nameOrUrl "default", "minnie" or the URL of a theme file @returns {Promise<Theme>} */
export function loadTheme(nameOrUrl) {
  return read(nameOrUrl).catch((error) => {
    throw new Error(`Theme ${nameOrUrl}: ${error.message}`);
  });
}
