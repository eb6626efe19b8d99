/** Films the rig in each look, with no character in it. embody_mqtt/characters/portrait_film.py adds one. */

import { drawCharacter } from "../face/rig/drawing.js";
import { headAt, shapesAt } from "../face/rig/frame.js";
import { drawGlasses } from "../face/rig/glasses.js";
import { colourOf, PALETTE, poseOf } from "../face/rig/looks.js";
import { petPoseOf, stanceAt } from "../face/rig/pet-frame.js";
import { drawMarks, marksAt } from "../face/rig/pet-marks.js";
import { mime, SILENCE } from "../face/rig/speech.js";
import { group, shape } from "../face/rig/svg.js";
import { fetchJson } from "../face/rig/theme.js";
import { loop, short, spin, TICKS, TICKS_A_SECOND } from "./portrait_loops.js";

/** @typedef {import("../face/rig/looks.js").Look} Look */
/** @typedef {import("../face/rig/looks.js").Pose} Pose */
/** @typedef {import("../face/rig/frame.js").Frame} Frame */
/** @typedef {import("../face/rig/speech.js").Voice} Voice */
/** @typedef {Record<string, string[]>} Tracks a part's attributes, by tick */

const SEED = 1;
/** Four syllables of mimed speech. */
const PHRASE_TICKS = 124;
const NUMBER = /-?[\d.]+/g;
const AT_REST = /^(translate\(0 0\)|rotate\(0\)|scale\(1 1\))$/;
/** A pet's stance is in per cent of its cell, which is about this many units across. */
const PET_UNITS = 375;

/** @param {Pose} pose @param {Voice} voice @param {number} time @returns {Frame[]} */
function headFrames(pose, voice, time) {
  const scene = { from: pose, to: pose, since: Number.NEGATIVE_INFINITY, knock: 0, calm: false };
  const shapes = shapesAt(scene, voice, time, SEED);
  return [...shapes.layers, headAt(scene, shapes, time)];
}

/** @type {typeof headFrames} */
function petFrames(pose, voice, time) {
  const stance = stanceAt(pose, voice.open, time, 0);
  const transform = stance.replace(/(-?[\d.]+)%/g, (_, share) => short((share * PET_UNITS) / 100));
  return [marksAt(pose, pose, voice, time), { stance: { transform } }];
}

/** @param {typeof headFrames} framesAt @param {Pose} pose @param {Look} look */
function film(framesAt, pose, look) {
  /** @type {Record<string, Tracks>} */
  const parts = {};
  for (let tick = 0; tick < TICKS; tick++) {
    const voice = look.state === "speaking" ? mime((tick % PHRASE_TICKS) / TICKS_A_SECOND) : SILENCE;
    for (const [part, values] of framesAt(pose, voice, tick / TICKS_A_SECOND).flatMap(Object.entries)) {
      parts[part] ??= {};
      for (const [name, value] of Object.entries(values)) {
        parts[part][name] ??= [];
        parts[part][name].push(`${value}`);
      }
    }
  }
  const { root, ...moving } = parts;
  return Object.fromEntries(Object.entries(moving).map(([part, tracks]) => [part, motionOf(tracks)]));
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

/** SMIL animates one kind of transform at a time, so each opens a group. @param {string[]} values */
function groups(values) {
  const steps = (new Set(values).size === 1 ? [values[0]] : values).map(split);
  return /** @type {const} */ (["translate", "rotate", "scale"]).flatMap((kind) => {
    const track = steps.map((step) => step[kind]);
    const write = (/** @type {number[]} */ row) => row.map((n) => short(n, kind === "scale" ? 100 : 10)).join(" ");
    const timing = (kind === "rotate" && spin(track)) || loop(track, kind === "scale" ? 0.005 : 0.3, write);
    const first = `${kind}(${write(track[0])})`;
    if (!timing) return AT_REST.test(first) ? [] : [`<g transform="${first}">`];
    return [`<g transform="${first}"><animateTransform attributeName="transform" type="${kind}" ${timing}/>`];
  });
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

/** Null for a part that does not show. @param {Tracks} tracks */
function motionOf({ glide, transform = glide, display, ...changing }) {
  if (changing.opacity?.every((value) => value === "0") || transform?.[0] === "scale(0)") return null;
  const tracks = Object.entries(changing);
  return {
    groups: transform ? groups(transform) : [],
    attributes: Object.fromEntries(tracks.map(([name, values]) => [name, values[0]])),
    animations: tracks.map(([name, values]) => animation(name, values)).join(""),
  };
}

/** @param {string} name */
const slot = (name) => shape("slot", { name });

/** A head with everything optional, a `slot` for each drawing, and `$name` for each colour. */
async function blankHead() {
  const [{ slots }, usual] = await Promise.all(
    ["rules.json", "default/character.json"].map((file) => fetchJson(`/characters/${file}`)),
  );
  return drawCharacter({
    name: "",
    glasses: "none",
    lashes: true,
    particles: 0,
    colors: Object.fromEntries(Object.keys(usual.colors).map((name) => [name, `$${name}`])),
    pivots: { ear: [0, 0], antenna: [0, 0] },
    // The rig's own iris stays, for the characters that have none.
    art: Object.fromEntries(
      slots.filter((/** @type {string} */ name) => name !== "iris").map((/** @type {string} */ name) => [name, slot(name)]),
    ),
  });
}

/** @param {Record<string, Look>} looks */
export async function filmRig(looks) {
  const poses = await fetchJson("/rig/poses.json");
  const takes = Object.entries(looks).map(([name, look]) => {
    const pose = poseOf(poses, PALETTE, look);
    const [head, pet] = [film(headFrames, pose, look), film(petFrames, petPoseOf(poses, PALETTE, look), look)];
    return [name, { colour: colourOf(pose), aura: pose.aura, head, pet }];
  });
  return {
    head: group({}, ...(await blankHead()).children),
    pet: group({}, group({ part: "stance" }, slot("pet")), ...drawMarks().children),
    glasses: Object.fromEntries(["none", "round", "cat-eye"].map((kind) => [kind, drawGlasses(kind, "$glasses")])),
    looks: Object.fromEntries(takes),
  };
}
