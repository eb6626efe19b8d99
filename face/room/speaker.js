/** Plays the room's voice without gaps, and moves the mouth by the same clock. */

/** @import { Events } from "../ui/types.js" */

import { moveMouth } from "../ui/look.js";
import { on } from "../ui/relay.js";
import { audioContext, heardTime, renewals } from "./context.js";
import { reporter } from "./link.js";
import { resampler } from "./resample.js";
import { room, watch } from "./state.js";

/** Sound that starts sooner than this may miss the audio thread, and lose its beginning. */
const LEAD_SECONDS = 0.01;
const MOUTH_AHEAD_SECONDS = 0.4;
/** On a busy device the sound's clock slips against the page's. Past this much, the mouth is set again. */
const SLIP_SECONDS = 0.01;
const TICK_MS = 50;
const REPORT_MS = 200;
const GAIN_GLIDE_SECONDS = 0.01;

/** `mouthAt` is the start that the mouth was given, on the page's clock.
 * @typedef {{clip: Events["audio"], count: number, start: number, end: number, node: AudioBufferSourceNode, mouthAt: number}} Piece */

/** Those not yet heard to their end. @type {Piece[]} */
let pieces = [];
/** Pieces that follow each other without a gap. `frame` is where the next begins, on the context's clock.
 * @type {{frame: number, rate: number, resample: ReturnType<typeof resampler>} | null} */
let run = null;
/** @type {GainNode | null} */
let volume = null;
let gain = 1;
/** @type {number | null} */
let played = null;
let reportedAt = -Infinity;
let timer = 0;

const report = reporter("played", () => (played === null ? null : { at: played }));

/** @param {string} base64 */
function decode(base64) {
  const bytes = atob(base64);
  const samples = new Float32Array(bytes.length >> 1);
  for (let index = 0; index < samples.length; index++) {
    samples[index] = ((bytes.charCodeAt(2 * index) << 16) | (bytes.charCodeAt(2 * index + 1) << 24)) / 2 ** 31;
  }
  return samples;
}

/** @param {AudioContext} context */
function output(context) {
  if (volume?.context !== context) {
    volume = new GainNode(context, { gain });
    volume.connect(context.destination);
  }
  return volume;
}

/** @param {Events["audio"]} clip */
function play(clip) {
  if (!room.session || room.needsTouch) return;
  const context = audioContext();
  const { sampleRate, baseLatency } = context;
  const earliest = () => (context.currentTime + baseLatency) * sampleRate;
  const isNewRun = !run || run.rate !== clip.rate || run.frame < earliest();
  if (!run || isNewRun) run = { frame: run?.frame ?? 0, rate: clip.rate, resample: resampler(clip.rate, sampleRate) };
  const samples = decode(clip.pcm);
  const sound = run.resample(samples);
  const buffer = context.createBuffer(1, sound.length || 1, sampleRate);
  buffer.getChannelData(0).set(sound);
  const node = new AudioBufferSourceNode(context, { buffer });
  // The clock is read after the work above, so that the lead need not cover a slow device.
  if (isNewRun) run.frame = Math.max(run.frame, Math.ceil(earliest() + LEAD_SECONDS * sampleRate));
  const start = run.frame / sampleRate;
  run.frame += sound.length;
  node.connect(output(context));
  node.start(start);
  // A hidden tab's timers are slow, and this event is not.
  node.onended = tick;
  pieces.push({ clip, count: samples.length, start, end: run.frame / sampleRate, node, mouthAt: -Infinity });
  timer ||= setInterval(tick, TICK_MS);
  tick();
}

function tick() {
  if (!pieces.length || audioContext().state !== "running") return;
  const now = heardTime();
  const pageNow = performance.now() / 1000;
  for (const piece of pieces) {
    const { clip, count, start, end } = piece;
    const mouthAt = pageNow + start - now;
    if (start - now < MOUTH_AHEAD_SECONDS && Math.abs(mouthAt - piece.mouthAt) > SLIP_SECONDS) {
      piece.mouthAt = mouthAt;
      moveMouth({ mouth: clip.mouth, visemes: clip.visemes, step: clip.step, delay: start - now });
    }
    if (now <= start) continue;
    const share = now >= end ? 1 : (now - start) / (end - start);
    played = Math.max(played ?? 0, clip.at + Math.ceil(count * share));
  }
  pieces = pieces.filter(({ end }) => end > now);
  if (played !== null && (!pieces.length || performance.now() - reportedAt >= REPORT_MS)) {
    reportedAt = performance.now();
    report();
  }
  if (!pieces.length) rest();
}

function rest() {
  clearInterval(timer);
  timer = 0;
  reportedAt = -Infinity;
}

function flush() {
  if (pieces.length) moveMouth({ stop: true });
  for (const { node } of pieces) node.stop();
  pieces = [];
  run = null;
  rest();
}

/** What will never be heard counts as played, or the room would wait for it. */
function skip() {
  const last = pieces.at(-1);
  flush();
  if (!last) return;
  played = last.clip.at + last.count;
  report();
}

on("audio", play);
on("flush", () => {
  flush();
  played = null;
});
on("gain", ({ value }) => {
  gain = value;
  volume?.gain.setTargetAtTime(value, volume.context.currentTime, GAIN_GLIDE_SECONDS);
});
renewals.addEventListener("change", skip);
watch(() => {
  if (!room.session) {
    flush();
    played = null;
  } else if (room.needsTouch) skip();
});
