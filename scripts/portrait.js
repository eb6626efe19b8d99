/** Films the rig in one look, and writes the film as an SVG that moves by itself. For draw_portraits.py. */

import { drawCharacter } from "../face/rig/drawing.js";
import { headAt, shapesAt } from "../face/rig/frame.js";
import { colourOf, PALETTE, poseOf } from "../face/rig/looks.js";
import { mime, SILENCE } from "../face/rig/speech.js";
import { fetchJson, loadTheme } from "../face/rig/theme.js";
import { loop, short, spin, TICKS, TICKS_A_SECOND } from "./portrait_loops.js";

/** @typedef {import("../face/rig/looks.js").Look} Look */
/** @typedef {import("../face/rig/looks.js").Pose} Pose */
/** @typedef {Record<string, Record<string, string[]>>} Film each part's attributes, by tick */

const SEED = 1;
/** Four syllables of mimed speech. */
const PHRASE_TICKS = 124;
const NUMBER = /-?[\d.]+/g;
const AT_REST = /^(translate\(0 0\)|rotate\(0\)|scale\(1 1\))$/;
/** A shorter shape costs less to repeat than to refer to. */
const WORTH_SHARING = 60;

/** @param {Pose} pose @param {boolean} isSpeaking */
function film(pose, isSpeaking) {
  const scene = { from: pose, to: pose, since: Number.NEGATIVE_INFINITY, knock: 0, calm: false };
  /** @type {Film} */
  const parts = {};
  for (let tick = 0; tick < TICKS; tick++) {
    const time = tick / TICKS_A_SECOND;
    const voice = isSpeaking ? mime((tick % PHRASE_TICKS) / TICKS_A_SECOND) : SILENCE;
    const shapes = shapesAt(scene, voice, time, SEED);
    for (const [part, values] of [...shapes.layers, headAt(scene, shapes, time)].flatMap(Object.entries)) {
      parts[part] ??= {};
      for (const [name, value] of Object.entries(values)) {
        parts[part][name] ??= [];
        parts[part][name].push(`${value}`);
      }
    }
  }
  return parts;
}

/** @param {string} text */
const numbersIn = (text) => (text.match(NUMBER) ?? []).map(Number);

/** The rig always translates, then rotates, then scales. @param {string} transform */
function split(transform) {
  const steps = { translate: [0, 0], rotate: [0], scale: [1, 1] };
  for (const [, kind, inside] of transform.matchAll(/(\w+)\((.*?)\)/g)) {
    const [x, y = x] = numbersIn(inside);
    if (kind === "translate") steps.translate = [x, y];
    else if (kind === "rotate") steps.rotate = [x];
    else steps.scale = [steps.scale[0] * x, steps.scale[1] * y];
  }
  return steps;
}

/** SMIL animates one kind of transform at a time, so each gets a group. @param {string} markup @param {string[]} values */
function moved(markup, values) {
  const steps = (new Set(values).size === 1 ? [values[0]] : values).map(split);
  return /** @type {const} */ (["scale", "rotate", "translate"]).reduce((inner, kind) => {
    const track = steps.map((step) => step[kind]);
    const write = (/** @type {number[]} */ row) => row.map((n) => short(n, kind === "scale" ? 100 : 10)).join(" ");
    const timing = (kind === "rotate" && spin(track)) || loop(track, kind === "scale" ? 0.005 : 0.3, write);
    const first = `${kind}(${write(track[0])})`;
    if (!timing) return AT_REST.test(first) ? inner : `<g transform="${first}">${inner}</g>`;
    return `<g transform="${first}"><animateTransform attributeName="transform" type="${kind}" ${timing}/>${inner}</g>`;
  }, markup);
}

/** @param {string} name @param {string[]} values */
function animation(name, values) {
  /** @param {number[]} row */
  function write(row) {
    const numbers = row.map((n) => short(n, name === "d" ? 1 : 10));
    return values[0].replace(NUMBER, () => `${numbers.shift()}`).replaceAll(" -", "-");
  }
  if (new Set(values).size === 1) return "";
  const timing = loop(values.map(numbersIn), name === "opacity" ? 0.1 : 3.5, write);
  return timing && `<animate attributeName="${name}" ${timing}/>`;
}

/** @param {import("../face/rig/svg.js").Shape} shape @param {Film} parts @param {string[]} shared @returns {string} */
function markupOf({ tag, attributes: { part, ...fixed }, children }, parts, shared) {
  const { glide, transform = glide, display, ...changing } = parts[part] ?? {};
  if (changing.opacity?.every((value) => value === "0") || transform?.[0] === "scale(0)") return "";
  const first = Object.fromEntries(Object.entries(changing).map(([name, values]) => [name, values[0]]));
  const attributes = Object.entries({ ...fixed, ...first })
    .map(([name, value]) => ` ${name}="${value}"`.replace(/\b0\./g, "."))
    .filter((text) => !/(opacity="1"|c[xy]="0")$/.test(text))
    .join("");
  const inside = [
    ...Object.entries(changing).map(([name, values]) => animation(name, values)),
    ...children.map((child) => markupOf(child, parts, shared)),
  ].join("");
  let markup = inside ? `<${tag}${attributes}>${inside}</${tag}>` : `<${tag}${attributes}/>`;
  if (tag === "g" && !attributes) markup = inside;
  else if (!part && !inside && tag !== "stop" && markup.length > WORTH_SHARING) {
    if (shared.includes(markup)) return `<use href="#s${shared.indexOf(markup)}"/>`;
    return markup.replace(" ", ` id="s${shared.push(markup) - 1}" `);
  }
  return transform ? moved(markup, transform) : markup;
}

/** @param {string} svg */
function withoutUnused(svg) {
  const isUsed = (/** @type {string} */ id) => svg.includes(`(#${id})`) || svg.includes(`"#${id}"`);
  return svg
    .replace(/<(\w+Gradient|clipPath) id="(.*?)".*?<\/\1>/g, (all, _, id) => (isUsed(id) ? all : ""))
    .replace(/ id="(.*?)"/g, (all, id) => (isUsed(id) ? all : ""));
}

/** The page's halo: the accent colour, fading into the background. @param {string} background @param {Pose} pose */
function backdrop(background, pose) {
  const stops = [1, 0.5, 0.12, 0].map((share, at) => {
    const opacity = short(share * (0.08 + 0.38 * pose.aura), 100);
    return `<stop offset="${[0, 0.48, 0.74, 1][at]}" stop-color="currentColor" stop-opacity="${opacity}"/>`;
  });
  const sheet = `<path d="M-300-236h600v450h-600z" fill="${background}"/>`;
  return `<radialGradient id="halo">${stops.join("")}</radialGradient>${sheet}<ellipse rx="400" ry="310" fill="url(#halo)"/>`;
}

/** @param {string} themeName a name or a URL @param {Record<string, Look>} looks */
export async function drawPortraits(themeName, looks) {
  const [theme, poses] = [await loadTheme(themeName), await fetchJson("/rig/poses.json")];
  const { children } = drawCharacter(theme);
  return Object.entries(looks).map(([name, look]) => {
    const pose = poseOf(poses, PALETTE, look);
    const parts = film(pose, look.state === "speaking");
    const body = markupOf({ tag: "g", attributes: {}, children }, parts, []);
    const frame = `width="600" height="450" viewBox="-300 -236 600 450" stroke-linecap="round" stroke-linejoin="round"`;
    const root = `<svg xmlns="http://www.w3.org/2000/svg" ${frame} color="${colourOf(pose)}">`;
    return [name, withoutUnused(`${root}${backdrop(theme.colors.background, pose)}${body}</svg>\n`)];
  });
}
