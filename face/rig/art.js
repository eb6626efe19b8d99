/** Reads a character's SVG drawing into plain shapes. Only what the rules list gets through, so it can run and fetch nothing. */

import { group, round, VIEW } from "./svg.js";

/** @typedef {import("./svg.js").Shape} Shape */
/** @typedef {Record<"slots" | "elements" | "ignored" | "attributes", string[]>
 *   & {version: number, file: string, limits: Record<"bytes" | "elements" | "depth", number>}} Rules */

const SVG = "http://www.w3.org/2000/svg";
const PAINTS = ["fill", "stroke", "stop-color"];
const OF_THE_PAGE = ["id", "x", "y", "width", "height", "transform"];
/** A drawing program has no name for "the colour of the state", so pure magenta stands for it. */
const STATE_COLOUR = "#ff00ff";
const OWN_ADDRESS = /url\(\s*["']?#([\w.:-]+)["']?\s*\)/gi;

/** @param {string} text */
function parse(text) {
  if (text.includes("<!ENTITY")) throw new Error("it declares entities");
  // The page's policy forbids `style`, even in a document that is only read.
  const page = new DOMParser().parseFromString(text.replace(/\sstyle(?=\s*=)/g, " own-style"), "image/svg+xml");
  const fault = page.querySelector("parsererror");
  if (fault) throw new Error(`it is not valid XML (${(fault.querySelector("div") ?? fault).textContent?.trim()})`);
  const root = page.documentElement;
  if (root.namespaceURI !== SVG || root.localName !== "svg") throw new Error("it is not an SVG drawing");
  return root;
}

/** Attributes, then the declarations of the style, which win. @param {Element} element */
function settingsOf(element) {
  const attributes = [...element.attributes].filter(({ prefix, localName }) => !prefix || localName === "href");
  const style = (element.getAttribute("own-style") ?? "").split(";").map((each) => each.split(/:(.*)/s));
  return [...attributes.map(({ localName, value }) => [localName, value]), ...style].map(([name, value = ""]) => [
    name.trim(),
    value.trim(),
  ]);
}

/** Lays the drawing's page on the rig's. @param {Element} root */
function fit(root) {
  const [x, y, width, height] = (root.getAttribute("viewBox") ?? "")
    .trim()
    .split(/[\s,]+/)
    .map(Number);
  if (!(width > 0 && height > 0 && Number.isFinite(x + y + width + height))) throw new Error("it needs a viewBox");
  const scale = Math.min(VIEW.width / width, VIEW.height / height);
  const left = round(VIEW.x + VIEW.width / 2 - (x + width / 2) * scale);
  const top = round(VIEW.y + VIEW.height / 2 - (y + height / 2) * scale);
  return left || top || scale !== 1 ? `translate(${left} ${top}) scale(${round(scale, 1e5)})` : "";
}

/** @param {string} text @param {string} slot keeps its ids apart from those of other drawings
 * @param {Map<string, string>} repaint the colour to use for a colour as drawn @param {Rules} rules @returns {Shape} */
export function readArt(text, slot, repaint, rules) {
  const { bytes, elements, depth } = rules.limits;
  if (new Blob([text]).size > bytes) throw new Error(`it is larger than ${bytes / 1024} KiB`);
  let count = 0;

  /** @param {string} name @param {string} value */
  function checked(name, value) {
    const isOutside = name === "href" ? !value.startsWith("#") : /\\|url\(/i.test(value.replace(OWN_ADDRESS, ""));
    if (isOutside) throw new Error(`${name} points outside the drawing`);
    if (name === "id") return `${slot}-${value}`;
    if (name === "href") return `#${slot}-${value.slice(1)}`;
    const colour = PAINTS.includes(name) ? value.toLowerCase() : "";
    if (colour === STATE_COLOUR) return "currentColor";
    return repaint.get(colour) ?? value.replace(OWN_ADDRESS, `url(#${slot}-$1)`);
  }

  /** @param {Element} element @param {number} level @returns {Shape} */
  function read(element, level) {
    const tag = element.localName;
    if (level && !rules.elements.includes(tag)) throw new Error(`<${tag}> is not allowed; use plain shapes`);
    if (level && ++count > elements) throw new Error(`it has more than ${elements} elements`);
    if (level > depth) throw new Error(`its groups are more than ${depth} deep`);
    /** @type {import("./svg.js").Attributes} */
    const attributes = element.id === "flush" ? { part: "flush" } : {};
    for (const [name, value] of settingsOf(element)) {
      if (/^on/i.test(name)) throw new Error(`${name} is not allowed; a character runs no script`);
      if (rules.attributes.includes(name)) attributes[name] = checked(name, value);
    }
    const drawn = [...element.children].filter(
      (child) => child.namespaceURI === SVG && !rules.ignored.includes(child.localName),
    );
    return { tag, attributes, children: drawn.map((child) => read(child, level + 1)) };
  }

  const root = parse(text);
  const { attributes, children } = read(root, 0);
  for (const name of OF_THE_PAGE) delete attributes[name];
  const transform = fit(root);
  return group(transform ? { ...attributes, transform } : attributes, ...children);
}
