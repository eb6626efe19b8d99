/** What was heard and what is said, a couple of lines at a time. The voice turns the pages, and none is skipped. */

import { announce } from "./notices.js";
import { element, params } from "./page.js";
import { on } from "./relay.js";

const PAGE_CHARACTERS = 90;
/** The pace of a reader, and the first guess at a voice's. */
const MS_A_CHARACTER = 65;
const LEAST_PAGE_MS = 1200;
const LINGER_MS = 3000;
/** After this much silence a sentence is over, unless more of it is known to come. */
const GAP_MS = 500;
const STALL_MS = 3000;
const TICK_MS = 50;

/**
 * @typedef {object} Sentence One that sounds. Times are in ms.
 * @property {string[]} pages
 * @property {number} shown How many pages have appeared.
 * @property {number} start It moves on when the voice stalls.
 * @property {number} ms Its length: a guess, until the voice tells it.
 * @property {number} [told] How much of its sound a node has told of.
 * @property {number} [overAt] When it ends, if no more sound comes.
 * @property {number} [share] How far the browser's voice has come.
 */

const caption = element("caption");
let enabled = false;
let timer = 0;
/** @type {Sentence | null} */
let sentence = null;
/** Pages that no voice says, and that wait to be read. @type {[string, string][]} */
let unread = [];
let isReading = false;

/** Pages of about one length, which end at a space where the script has spaces. @param {string} text */
function paginate(text) {
  const pages = [];
  for (let rest = text.trim(); rest; ) {
    const { length } = [...rest];
    const even = Math.ceil(length / Math.ceil(length / PAGE_CHARACTERS));
    const pattern = new RegExp(`^.{${even >> 1},${Math.min(even + 8, PAGE_CHARACTERS)}}(\\s+|$)|^.{1,${even}}`, "su");
    const page = rest.match(pattern)?.[0] ?? rest;
    pages.push(page);
    rest = rest.slice(page.length);
  }
  return pages;
}

/** @param {string} kind @param {string} text */
function show(kind, text) {
  caption.dataset.kind = kind;
  caption.textContent = text.trim();
  caption.hidden = !text;
}

function clear() {
  clearTimeout(timer);
  [sentence, unread, isReading] = [null, [], false];
  show("", "");
}

/** @param {() => void} action @param {number} ms */
function next(action, ms) {
  clearTimeout(timer);
  timer = setTimeout(action, ms);
}

function readOn() {
  const [kind, page] = unread.shift() ?? [];
  isReading = Boolean(page);
  if (!kind || !page) return next(clear, LINGER_MS);
  show(kind, page);
  next(readOn, Math.max(page.length * MS_A_CHARACTER, LEAST_PAGE_MS));
}

function follow() {
  if (!sentence) return;
  const { pages, shown, start, ms, told = Infinity, overAt } = sentence;
  const now = performance.now();
  const share = sentence.share ?? Math.min(now - start, told) / ms;
  const isOver = overAt === undefined ? share >= 1 : now > overAt;
  const reached = isOver ? Infinity : share * pages.join("").length;
  let due = shown;
  while (due < pages.length && pages.slice(0, due).join("").length <= reached) due++;
  // Pages that the voice has overtaken appear together.
  if (due > shown) show("said", pages.slice(shown, due).join(""));
  sentence.shown = due;
  if (isOver) next(clear, LINGER_MS + (due > shown ? (caption.textContent ?? "").length * MS_A_CHARACTER : 0));
  else next(follow, TICK_MS);
}

/** A voice begins this sentence now. @param {string} text @param {number | null} [seconds] */
function begin(text, seconds) {
  if (!enabled) return;
  const missed = sentence?.pages.slice(sentence.shown).join("");
  clear();
  const pages = paginate(text);
  const ms = seconds ? 1000 * seconds : text.length * MS_A_CHARACTER;
  sentence = { pages, shown: 1, start: performance.now(), ms };
  show("said", [missed, pages[0]].filter(Boolean).join(" "));
  announce(`said: ${text}`);
  follow();
}

/** Shows text that no voice says, at a reader's pace, after any such text that waits. @param {string} text */
export function read(text, kind = "said") {
  if (!enabled) return;
  if (sentence || caption.dataset.kind !== kind) clear();
  for (const page of text.split("\n").flatMap(paginate)) unread.push([kind, page]);
  announce(`${kind}: ${text}`);
  if (!isReading) readOn();
}

/** For a voice of this page, which tells how far it has come. @param {string} text */
export function voiced(text) {
  begin(text);
  const own = sentence;
  /** @param {Partial<Sentence>} changes */
  const tell = (changes) => own && Object.assign(own, changes);
  tell({ overAt: Infinity });
  return {
    reach: (/** @type {number} */ share) => tell({ share }),
    end: () => tell({ overAt: -Infinity }),
  };
}

/** What is said has been cut off. */
export function cut() {
  if (caption.dataset.kind === "said") clear();
}

on("settings", (settings) => {
  enabled = params.has("captions") ? params.get("captions") !== "0" : settings.captions;
});
on("heard", ({ text }) => {
  clear();
  read(text, "heard");
});
on("said", ({ text, seconds }) => begin(text, seconds));
on("unspoken", ({ text }) => (text ? read(text) : cut()));
on("mouth", ({ stop, mouth = [], step = 0.02, delay = 0, left }) => {
  if (stop) return cut();
  if (!sentence) return;
  const [before, at, length] = [sentence.told ?? 0, performance.now() + 1000 * delay, 1000 * mouth.length * step];
  sentence.start = at - before;
  sentence.told = before + length;
  if (left) sentence.ms = before + 1000 * left;
  sentence.overAt = at + length + (left && 1000 * left > length + GAP_MS ? STALL_MS : GAP_MS);
  follow();
});
on("moment", ({ state }) => state === "lost" && clear());
