/** What every kind of character does alike: it holds looks, follows speech, feels a touch and keeps time. */

import { colourOf, expressionOf, holdOf, OF_TOUCH, PALETTE, PESTERED } from "./looks.js";
import { blend } from "./motion.js";
import { chunkOf, mime, SILENCE, TAIL_SECONDS, voiceAt } from "./speech.js";
import { HEX_COLOUR } from "./theme.js";

/** @typedef {import("./looks.js").Look} Look */
/** @typedef {import("./looks.js").Pose} Pose */
/** What one kind of character brings. `aim` hears of each new look, and gives its pose.
 * @typedef {{
 *   background: string,
 *   layers: (HTMLElement | SVGElement)[],
 *   aim(look: Look, palette: import("./looks.js").Palette, touched: string): Pose,
 *   draw(scene: import("./frame.js").Scene, clock: number, voice: () => import("./speech.js").Voice, isStill: boolean): void,
 *   zoneAt(clientX: number, clientY: number): string | null,
 *   toSvg(): string,
 * }} Figure */

const TOUCH_SECONDS = 1.2;
const now = () => performance.now() / 1000;

export class Performer {
  /** Called when a look really appears. @type {((look: any) => void) | null} */
  onLook = null;
  #figure;
  #scene;
  #stage = document.createElement("div");
  #motion = matchMedia("(prefers-reduced-motion: reduce)");
  /** Kept, because asking the browser on every frame is slow. */
  #isCalm = false;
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

  /** @param {HTMLElement} container @param {Figure} figure */
  constructor(container, figure) {
    this.#figure = figure;
    const pose = figure.aim(this.#shown, PALETTE, "");
    this.#scene = { from: pose, to: pose, since: -10, knock: 0, calm: false };
    const { background } = figure;
    // The halo is the accent colour seen through a veil, so that it costs nothing between looks.
    Object.assign(this.#stage.style, {
      position: "relative",
      width: "100%",
      height: "100%",
      overflow: "hidden",
      backgroundImage: `radial-gradient(closest-side at 50% 44%, ${background}00, ${background}80 65%, ${background}e0 100%, ${background} 135%)`,
    });
    this.#stage.ariaHidden = "true";
    this.#stage.append(...figure.layers);
    container.append(this.#stage);
    this.#motion.onchange = () => this.#retarget(0);
    this.#retarget(0);
    this.#run();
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
    return this.#figure.zoneAt(clientX, clientY);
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
    this.#frozenAt = Math.max(0, seconds) || 0;
    this.#advance();
    this.#draw();
  }

  /** The present frame as one SVG file, without the aura and the halo. */
  toSvg() {
    return this.#figure.toSvg();
  }

  destroy() {
    this.#motion.onchange = null;
    cancelAnimationFrame(this.#request);
    clearTimeout(this.#holdTimer);
    clearTimeout(this.#touchTimer);
    this.#stage.remove();
  }

  /** @param {number} knock */
  #retarget(knock) {
    this.#isCalm = this.#motion.matches;
    const look = { ...this.#shown };
    if (this.#touched && !PESTERED.includes(expressionOf(look))) look.expression = OF_TOUCH[this.#touched];
    if (this.#touched === "forehead" && look.expression === OF_TOUCH.forehead) look.mood = "curious";
    const target = this.#figure.aim(look, this.#palette, this.#touched);
    const { from, to, since } = this.#scene;
    if (knock || Object.keys(target).some((key) => target[key] !== to[key])) {
      this.#scene = { from: blend(from, to, now() - since), to: target, since: now(), knock, calm: false };
    }
    const halo = `${this.accent} ${8 + 38 * target.aura}%`;
    this.#stage.style.backgroundColor = `color-mix(in srgb, ${halo}, ${this.#figure.background})`;
    if (this.#frozenAt !== null) this.#draw();
  }

  /** @param {number} time */
  #voice(time) {
    const isSpeaking = (this.#waiting.at(-1) ?? this.#shown).state === "speaking";
    if (this.#frozenAt !== null) return isSpeaking ? mime(time) : SILENCE;
    const hasEnvelope = this.#heardUntil > this.#shownAt - TAIL_SECONDS;
    return isSpeaking && !hasEnvelope && !this.#isCalm ? mime(time) : voiceAt(this.#chunks, time);
  }

  #draw() {
    const isStill = this.#frozenAt !== null;
    const clock = this.#frozenAt ?? now();
    const scene = { ...this.#scene, calm: this.#isCalm };
    if (isStill) scene.since = Number.NEGATIVE_INFINITY;
    this.#figure.draw(scene, clock, () => this.#voice(clock), isStill);
  }

  #run = () => {
    // A browser gives a hidden page no animation frames, so the character rests with it.
    this.#request = requestAnimationFrame(this.#run);
    this.#draw();
  };
}
