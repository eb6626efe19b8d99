/** The living character: the clock, the holds and the screen around the pure frames. */

import { drawAura } from "./aura.js";
import { drawCharacter, VIEW, zoneOf } from "./drawing.js";
import { headAt, SHAPE_RATE, shapesAt } from "./frame.js";
import { colourOf, expressionOf, holdOf, OF_TOUCH, PALETTE, PESTERED, poseOf } from "./looks.js";
import { blend } from "./motion.js";
import { chunkOf, mime, SILENCE, TAIL_SECONDS, voiceAt } from "./speech.js";
import { mount } from "./svg.js";
import { fetchJson, HEX_COLOUR, loadTheme } from "./theme.js";

export { loadTheme };

/** @typedef {import("./looks.js").Look} Look */
/** @typedef {import("./theme.js").Theme} Theme */

const TOUCH_SECONDS = 1.2;
const AURA_WIDTH = 780;
const LIFTED = ["head", "antenna", "ear", "features", "glasses"];
const now = () => performance.now() / 1000;
/** @type {Promise<import("./looks.js").Poses> | undefined} */
let loadingPoses;

/** @param {HTMLElement} container @param {{theme?: Theme | string, seed?: number}} options */
export async function createCharacter(container, { theme = "default", seed = 1 } = {}) {
  loadingPoses ??= fetchJson(new URL("poses.json", import.meta.url)).catch((error) => {
    loadingPoses = undefined;
    throw new Error(`poses.json: ${error.message}`);
  });
  const [poses, worn] = await Promise.all([loadingPoses, typeof theme === "string" ? loadTheme(theme) : theme]);
  if (worn.kind === "pet") return (await import("./pet.js")).createPet(container, { theme: worn, poses, seed });
  return new Character(container, worn, poses, seed);
}

export class Character {
  /** Called when a look really appears. @type {((look: any) => void) | null} */
  onLook = null;
  #theme;
  #poses;
  #seed;
  #rig;
  #scene;
  #stage = document.createElement("div");
  #canvas = document.createElement("canvas");
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
  #calm = matchMedia("(prefers-reduced-motion: reduce)");
  #palette = PALETTE;
  /** @type {Look} */
  #shown = { state: "idle" };
  #shownAt = Number.NEGATIVE_INFINITY;
  /** Looks that wait for a hold to end. @type {Look[]} */
  #waiting = [];
  /** @type {import("./speech.js").Chunk[]} */
  #chunks = [];
  #heardUntil = Number.NEGATIVE_INFINITY;
  /** @type {number | null} */
  #frozenAt = null;
  #touched = "";
  #holdTimer = 0;
  #touchTimer = 0;
  #request = 0;
  #auraStep = -1;
  #shapeStep = -1;
  /** @type {ReturnType<typeof shapesAt> | undefined} */
  #shapes;

  /** @param {HTMLElement} container @param {Theme} theme @param {import("./looks.js").Poses} poses @param {number} seed */
  constructor(container, theme, poses, seed) {
    this.#theme = theme;
    this.#poses = poses;
    this.#seed = seed;
    this.#rig = mount(drawCharacter(theme));
    const pose = poseOf(poses, PALETTE, this.#shown);
    this.#scene = { from: pose, to: pose, since: -10, knock: 0, calm: false };
    this.#furnish(container);
    this.#retarget(0);
    this.#run();
  }

  /** @param {HTMLElement} container */
  #furnish(container) {
    const { svg } = this.#rig;
    const { background } = this.#theme.colors;
    if (!document.getElementById("rig")) svg.id = "rig";
    Object.assign(this.#canvas, { width: AURA_WIDTH, height: VIEW.height });
    this.#pen.translate(AURA_WIDTH / 2, -VIEW.y);
    const box = { position: "absolute", left: "0", top: "1%", width: "100%", height: "81%" };
    Object.assign(this.#canvas.style, box, { objectFit: "contain" });
    Object.assign(svg.style, box, { overflow: "visible" });
    this.#lift("transform");
    // The halo is the accent colour seen through a veil, so that it costs nothing between looks.
    Object.assign(this.#stage.style, {
      position: "relative",
      width: "100%",
      height: "100%",
      overflow: "hidden",
      backgroundImage: `radial-gradient(closest-side at 50% 44%, ${background}00, ${background}80 65%, ${background}e0 100%, ${background} 135%)`,
    });
    this.#stage.ariaHidden = "true";
    this.#stage.append(this.#canvas, svg);
    container.append(this.#stage);
  }

  /** A lifted part is drawn once and then only moved. @param {"transform" | ""} change */
  #lift(change) {
    for (const part of LIFTED.flatMap(this.#rig.findAll)) part.style.setProperty("will-change", change);
  }

  get accent() {
    return colourOf(this.#scene.to);
  }

  /** @param {Look} look */
  show(look) {
    // Only the newest look waits, but an error is too important to be skipped.
    const error = this.#waiting.find(({ state }) => state === "error");
    const isHeld = this.#frozenAt === null && holdOf(this.#shown, look) > 0;
    this.#waiting = error && isHeld && look.state !== "error" ? [error, look] : [look];
    this.#advance();
  }

  #advance() {
    clearTimeout(this.#holdTimer);
    const [look] = this.#waiting;
    if (!look) return;
    const left = this.#shownAt + holdOf(this.#shown, look) - now();
    if (left > 0 && this.#frozenAt === null) {
      this.#holdTimer = window.setTimeout(() => this.#advance(), left * 1000);
      return;
    }
    this.#waiting.shift();
    if (look.state !== this.#shown.state) this.#shownAt = now();
    this.#shown = look;
    if (look.state === "lost") this.hear({ stop: true });
    this.#retarget(0);
    this.onLook?.(look);
    this.#advance();
  }

  /** @param {Partial<import("./looks.js").Palette>} palette */
  setPalette({ states = {}, moods = {} } = {}) {
    /** @param {Record<string, string>} colours */
    const valid = (colours) => Object.fromEntries(Object.entries(colours).filter(([, hex]) => HEX_COLOUR.test(hex)));
    this.#palette = { states: { ...PALETTE.states, ...valid(states) }, moods: { ...PALETTE.moods, ...valid(moods) } };
    this.#retarget(0);
  }

  /** @param {import("./speech.js").Level} level */
  hear(level) {
    const time = now();
    this.#chunks = level.stop ? [] : this.#chunks.filter(({ end }) => end + TAIL_SECONDS > time);
    if (level.stop) this.#heardUntil = time;
    else if (level.mouth?.length) {
      // Newest first: where two chunks overlap, the newer one counts.
      this.#chunks.unshift(chunkOf(level, time));
      this.#heardUntil = Math.max(this.#heardUntil, this.#chunks[0].end);
    }
  }

  /** @param {number} clientX @param {number} clientY */
  zoneAt(clientX, clientY) {
    const toFace = this.#rig.find("features")?.getScreenCTM()?.inverse();
    return toFace ? zoneOf(this.#theme, new DOMPoint(clientX, clientY).matrixTransform(toFace)) : null;
  }

  /** @param {string} zone */
  touch(zone) {
    if (!Object.hasOwn(OF_TOUCH, zone)) return;
    this.#touched = zone;
    this.#retarget(zone.endsWith("right") ? -1 : 1);
    clearTimeout(this.#touchTimer);
    this.#touchTimer = window.setTimeout(() => {
      this.#touched = "";
      this.#retarget(0);
    }, TOUCH_SECONDS * 1000);
  }

  /** Stops the clock: from now on every look is a still, and appears at once. @param {number} seconds */
  freeze(seconds) {
    cancelAnimationFrame(this.#request);
    this.#lift("");
    this.#frozenAt = Math.max(0, seconds) || 0;
    this.#advance();
    this.#draw();
  }

  /** The present frame as one SVG file, without the aura and the halo. */
  toSvg() {
    return new XMLSerializer().serializeToString(this.#rig.svg).replace(/ style="position[^"]*"/, "");
  }

  destroy() {
    cancelAnimationFrame(this.#request);
    clearTimeout(this.#holdTimer);
    clearTimeout(this.#touchTimer);
    this.#stage.remove();
  }

  /** @param {number} knock */
  #retarget(knock) {
    const look = { ...this.#shown };
    if (this.#touched && !PESTERED.includes(expressionOf(look))) look.expression = OF_TOUCH[this.#touched];
    if (this.#touched === "forehead" && look.expression === OF_TOUCH.forehead) look.mood = "curious";
    const target = poseOf(this.#poses, this.#palette, look);
    if (this.#touched === "eye_left") target.wink *= -1;
    const { from, to, since } = this.#scene;
    if (knock || Object.keys(target).some((key) => target[key] !== to[key])) {
      this.#scene = { from: blend(from, to, now() - since), to: target, since: now(), knock, calm: false };
    }
    this.#rig.svg.dataset.touch = this.#touched;
    const halo = `${this.accent} ${8 + 38 * target.aura}%`;
    this.#stage.style.backgroundColor = `color-mix(in srgb, ${halo}, ${this.#theme.colors.background})`;
    if (this.#frozenAt !== null) this.#draw();
  }

  /** @param {number} time */
  #voice(time) {
    const isSpeaking = (this.#waiting.at(-1) ?? this.#shown).state === "speaking";
    if (this.#frozenAt !== null) return isSpeaking ? mime(time) : SILENCE;
    const hasEnvelope = this.#heardUntil > this.#shownAt - TAIL_SECONDS;
    return isSpeaking && !hasEnvelope && !this.#calm.matches ? mime(time) : voiceAt(this.#chunks, time);
  }

  #draw() {
    const isStill = this.#frozenAt !== null;
    const clock = this.#frozenAt ?? now();
    const scene = { ...this.#scene, calm: this.#calm.matches };
    if (isStill) scene.since = Number.NEGATIVE_INFINITY;
    const step = Math.floor(clock * SHAPE_RATE);
    if (!this.#shapes || isStill || step !== this.#shapeStep) {
      this.#shapeStep = step;
      this.#shapes = shapesAt(scene, this.#voice(clock), clock, this.#seed);
      this.#shapes.layers.forEach(this.#rig.paint);
    }
    const { layers, pose, time } = this.#shapes;
    this.#rig.paint(headAt(scene, this.#shapes, clock), layers.length);
    // On every other step, and half a step late, so that aura and shapes do not fall on one frame.
    const auraStep = scene.calm ? -1 : Math.floor((clock * SHAPE_RATE - 0.5) / 2);
    if (auraStep === this.#auraStep && !isStill) return;
    this.#auraStep = auraStep;
    drawAura(this.#pen, scene.calm ? 0 : this.#theme.particles, pose, time, this.#seed);
  }

  #run = () => {
    // A browser gives a hidden page no animation frames, so the character rests with it.
    this.#request = requestAnimationFrame(this.#run);
    this.#draw();
  };
}
