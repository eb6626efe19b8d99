/** Drawings as plain data, and the one place where they become elements. No value is ever parsed as markup. */

/** @typedef {Record<string, string | number>} Attributes `part` names a shape that frames move */
/** @typedef {{tag: string, attributes: Attributes, children: Shape[]}} Shape */

export const VIEW = { x: -285, y: -216, width: 570, height: 412 };

/** @param {number} value */
export const round = (value, steps = 10) => Math.round(value * steps) / steps;
/** @param {number} x @param {number} y */
export const place = (x, y, scale = 1, degrees = 0) =>
  `translate(${round(x)} ${round(y)})${degrees ? ` rotate(${round(degrees)})` : ""}${scale === 1 ? "" : ` scale(${round(scale, 1000)})`}`;
/** The same as a style: the browser then moves a lifted part with no layout and no paint.
 * @param {number} x @param {number} y */
export const glide = (x, y, scale = 1, degrees = 0) =>
  // Without `scale`, the browser's quick parser takes it.
  `translate(${round(x)}px,${round(y)}px)${degrees ? ` rotate(${round(degrees)}deg)` : ""}${scale === 1 ? "" : ` scale(${round(scale, 1000)})`}`;

/** @param {string} tag @param {Attributes} attributes @param {Shape[]} children @returns {Shape} */
export const shape = (tag, attributes, ...children) => ({ tag, attributes, children });
/** @param {Attributes} attributes @param {Shape[]} children */
export const group = (attributes, ...children) => shape("g", attributes, ...children);
/** @param {string} d @param {string} fill @param {Attributes} more */
export const solid = (d, fill, more = {}) => shape("path", { d, fill, ...more });
/** @param {string} d @param {string} stroke @param {number} width @param {Attributes} more */
export const line = (d, stroke, width, more = {}) => solid(d, "none", { stroke, "stroke-width": width, ...more });
/** @param {number} cx @param {number} cy @param {number} rx @param {number} ry @param {string} fill @param {Attributes} more */
export const oval = (cx, cy, rx, ry, fill, more = {}) => shape("ellipse", { cx, cy, rx, ry, fill, ...more });
/** The shapes, and their mirror image. @param {Shape[]} shapes */
export const pair = (...shapes) => group({}, ...shapes, group({ transform: "scale(-1 1)" }, ...shapes));

let drawings = 0;

/** @param {Shape} drawing */
export function mount(drawing) {
  // Gradients are found by id across the whole page, and a page may hold many characters.
  const prefix = `rig${drawings++}-`;
  /** @type {Map<string, {elements: SVGElement[], values: Attributes}>} */
  const parts = new Map();

  /** @param {Shape} from @returns {SVGElement} */
  function build({ tag, attributes: { part, id, ...attributes }, children }) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    if (id) element.id = prefix + id;
    for (const [name, value] of Object.entries(attributes)) {
      element.setAttribute(name, String(value).replace(name === "href" ? "#" : "url(#", `$&${prefix}`));
    }
    if (part) parts.set(`${part}`, { elements: [...(parts.get(`${part}`)?.elements ?? []), element], values: {} });
    element.append(...children.map(build));
    return element;
  }

  /** @type {import("./frame.js").Frame[]} */
  const painted = [];

  /** Writes only what changed. @param {import("./frame.js").Frame} frame @param {number} layer */
  function paint(frame, layer) {
    if (frame === painted[layer]) return;
    painted[layer] = frame;
    for (const name in frame) {
      const part = parts.get(name);
      if (!part) continue;
      for (const attribute in frame[name]) {
        const value = frame[name][attribute];
        if (part.values[attribute] === value) continue;
        part.values[attribute] = value;
        for (const element of part.elements) {
          if (attribute === "glide") element.style.transform = String(value);
          else element.setAttribute(attribute, String(value));
        }
      }
    }
  }

  const svg = /** @type {SVGSVGElement} */ (build(drawing));
  /** @param {string} name */
  const find = (name) => /** @type {SVGGElement | undefined} */ (parts.get(name)?.elements[0]);
  /** @param {string} name */
  const findAll = (name) => parts.get(name)?.elements ?? [];
  return { svg, paint, find, findAll };
}
