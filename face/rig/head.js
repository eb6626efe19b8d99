/** A drawn character on the screen: its SVG, and the aura behind it. */

import { drawAura } from "./aura.js";
import { drawCharacter, zoneOf } from "./drawing.js";
import { headIn, headPlace, SHAPE_RATE, shapesAt, travel } from "./frame.js";
import { poseOf } from "./looks.js";
import { mount, VIEW } from "./svg.js";

const AURA_WIDTH = 780;
const LIFTED = ["head", "antenna", "ear", "features", "glasses"];
/** Any move costs a pass of style and layout. Between steps, only one this long is worth it: two pixels at 800x480. */
const VISIBLE_TRAVEL = 2;

export class HeadFigure {
  background;
  layers;
  #theme;
  #poses;
  #seed;
  #rig;
  #canvas = document.createElement("canvas");
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
  #auraStep = -1;
  #shapeStep = -1;
  /** @type {ReturnType<typeof shapesAt> | undefined} */
  #shapes;
  #place = { x: 0, y: 0, scale: 1, tilt: 0 };

  /** @param {import("./theme.js").Theme} theme @param {import("./looks.js").Poses} poses @param {number} seed */
  constructor(theme, poses, seed) {
    this.#theme = theme;
    this.#poses = poses;
    this.#seed = seed;
    this.#rig = mount(drawCharacter(theme));
    const { svg } = this.#rig;
    if (!document.getElementById("rig")) svg.id = "rig";
    Object.assign(this.#canvas, { width: AURA_WIDTH, height: VIEW.height });
    this.#pen.translate(AURA_WIDTH / 2, -VIEW.y);
    const box = { position: "absolute", left: "0", top: "1%", width: "100%", height: "81%" };
    Object.assign(this.#canvas.style, box, { objectFit: "contain" });
    Object.assign(svg.style, box, { overflow: "visible" });
    this.#lift("transform");
    this.background = theme.colors.background;
    this.layers = [this.#canvas, svg];
  }

  /** A lifted part is drawn once and then only moved. @param {"transform" | ""} change */
  #lift(change) {
    for (const part of LIFTED.flatMap(this.#rig.findAll)) part.style.setProperty("will-change", change);
  }

  /** @param {import("./looks.js").Look} look @param {import("./looks.js").Palette} palette @param {string} touched */
  aim(look, palette, touched) {
    const pose = poseOf(this.#poses, palette, look);
    if (touched === "eye_left") pose.wink *= -1;
    this.#rig.svg.dataset.touch = touched;
    return pose;
  }

  /** @type {import("./performer.js").Figure["draw"]} */
  draw(scene, clock, listen, isStill) {
    if (isStill) this.#lift("");
    const step = Math.floor(clock * SHAPE_RATE);
    const isStep = isStill || step !== this.#shapeStep;
    if (!this.#shapes || isStep) {
      this.#shapeStep = step;
      this.#shapes = shapesAt(scene, listen(), clock, this.#seed);
      this.#shapes.layers.forEach(this.#rig.paint);
    }
    const { layers, pose, time } = this.#shapes;
    const place = headPlace(scene, this.#shapes, clock);
    if (isStep || travel(this.#place, place) > VISIBLE_TRAVEL) {
      this.#place = place;
      this.#rig.paint(headIn(place), layers.length);
    }
    // On every other step, and half a step late, so that aura and shapes do not fall on one frame.
    const auraStep = scene.calm ? -1 : Math.floor((clock * SHAPE_RATE - 0.5) / 2);
    if (auraStep === this.#auraStep && !isStill) return;
    this.#auraStep = auraStep;
    drawAura(this.#pen, scene.calm ? 0 : this.#theme.particles, pose, time, this.#seed);
  }

  /** @param {number} clientX @param {number} clientY */
  zoneAt(clientX, clientY) {
    const toFace = this.#rig.find("features")?.getScreenCTM()?.inverse();
    return toFace ? zoneOf(this.#theme, new DOMPoint(clientX, clientY).matrixTransform(toFace)) : null;
  }

  toSvg() {
    return new XMLSerializer().serializeToString(this.#rig.svg).replace(/ style="position[^"]*"/, "");
  }
}
