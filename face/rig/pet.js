/** A pet: one cell of its sheet at a time, moved as a whole, with our marks around it. */

import { VIEW } from "./drawing.js";
import { SHAPE_RATE } from "./frame.js";
import { blend } from "./motion.js";
import { Performer } from "./performer.js";
import { cellAt, knockAt, petPoseOf, rowOf, stanceAt, zoneOfCell } from "./pet-frame.js";
import { drawMarks, marksAt } from "./pet-marks.js";
import { mount } from "./svg.js";

/** @typedef {import("./pet-frame.js").Pet} Pet */

/** The cell's place among the marks, in their units. */
const CELL = { x: -180, y: -200, width: 360, height: 390 };
const PATIENCE_MS = 30000;
/** A sheet has no look for these, so the pet fades. @type {Record<string, string>} */
const FADED = {
  sleeping: "brightness(0.55) saturate(0.7)",
  away: "brightness(0.8) saturate(0.5)",
  lost: "brightness(0.6) grayscale(1)",
};

/** @param {string} address */
async function loadSheet(address) {
  const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok) throw new Error(`HTTP ${answer.status}`);
  return createImageBitmap(await answer.blob());
}

/** @param {HTMLElement} container @param {{theme: any, poses: import("./looks.js").Poses, seed?: number}} options */
export async function createPet(container, { theme, poses }) {
  /** @type {Pet} */
  const pet = theme;
  const sheet = await loadSheet(pet.sheet).catch((error) => {
    throw new Error(`Pet ${pet.name}: cannot read its sheet (${error.message})`);
  });
  return new Performer(container, new PetFigure(pet, sheet, poses));
}

class PetFigure {
  background;
  layers;
  #pet;
  #sheet;
  #poses;
  #marks = mount(drawMarks());
  #canvas = document.createElement("canvas");
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
  #row = { row: -1, cells: 1 };
  /** Unset until the row's first frame. @type {number | undefined} */
  #rowSince;
  #step = -1;

  /** @param {Pet} pet @param {ImageBitmap} sheet @param {import("./looks.js").Poses} poses */
  constructor(pet, sheet, poses) {
    this.background = pet.colors.background;
    this.#pet = pet;
    this.#sheet = sheet;
    this.#poses = poses;
    const { svg } = this.#marks;
    if (!document.getElementById("rig")) svg.id = "rig";
    Object.assign(svg.style, { position: "absolute", width: "100%", height: "100%", overflow: "visible" });
    /** @param {number} count */
    const units = (count) => `calc(${count} * min(100cqw / ${VIEW.width}, 100cqh / ${VIEW.height}))`;
    Object.assign(this.#canvas, { className: "pet", width: pet.cell[0], height: pet.cell[1] });
    Object.assign(this.#canvas.style, {
      position: "absolute",
      left: `calc(50% + ${units(CELL.x)})`,
      top: `calc(50% + ${units(CELL.y - VIEW.y - VIEW.height / 2)})`,
      width: units(CELL.width),
      height: units(CELL.height),
      transformOrigin: "50% 90%",
      willChange: "transform",
    });
    const box = document.createElement("div");
    Object.assign(box.style, { position: "absolute", inset: "1% 0 18%", containerType: "size" });
    box.append(this.#canvas, svg);
    this.layers = [box];
  }

  /** @param {import("./looks.js").Look} look @param {import("./looks.js").Palette} palette @param {string} touched */
  aim(look, palette, touched) {
    const row = rowOf(this.#pet, look);
    if (row.row !== this.#row.row) this.#rowSince = undefined;
    this.#row = row;
    this.#canvas.style.filter = FADED[look.state] ?? "";
    this.#marks.svg.dataset.touch = touched;
    return petPoseOf(this.#poses, palette, look);
  }

  /** @type {import("./performer.js").Figure["draw"]} */
  draw(scene, clock, listen, isStill) {
    const step = Math.floor(clock * SHAPE_RATE);
    if (step === this.#step && !isStill) return;
    this.#step = step;
    this.#rowSince ??= clock;
    const voice = listen();
    // Reduced motion stops everything but the speech bubble, which carries meaning.
    const { calm } = scene;
    const pose = calm ? scene.to : blend(scene.from, scene.to, Math.max(0, clock - scene.since));
    this.#showCell(calm ? 0 : cellAt(this.#row, isStill ? clock : clock - this.#rowSince));
    this.#canvas.style.transform = calm
      ? stanceAt(pose, 0, 1, 0)
      : stanceAt(pose, voice.open, clock, knockAt(scene, clock));
    this.#marks.paint(marksAt(pose, scene.to, voice, calm ? 1 : clock), 0);
  }

  /** @param {number} column */
  #showCell(column) {
    const { dataset, width, height } = this.#canvas;
    const { row } = this.#row;
    if (dataset.cell === `${row} ${column}`) return;
    dataset.cell = `${row} ${column}`;
    this.#pen.clearRect(0, 0, width, height);
    this.#pen.drawImage(this.#sheet, -column * width, -row * height);
  }

  /** @param {number} clientX @param {number} clientY */
  zoneAt(clientX, clientY) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return zoneOfCell((clientX - left) / width, (clientY - top) / height);
  }

  toSvg() {
    const svg = /** @type {SVGSVGElement} */ (this.#marks.svg.cloneNode(true));
    const picture = document.createElementNS(svg.namespaceURI, "image");
    const attributes = { ...CELL, href: this.#canvas.toDataURL(), filter: this.#canvas.style.filter || "none" };
    for (const [name, value] of Object.entries(attributes)) picture.setAttribute(name, String(value));
    svg.removeAttribute("style");
    svg.prepend(picture);
    return new XMLSerializer().serializeToString(svg);
  }
}
