/** Sends the microphone's sound to the relay, in order, a batch at a time. */

import { on } from "../ui/relay.js";
import { send } from "./link.js";

export const RATE = 16000;
/** Over a stalled network, older sound is dropped: a room must not answer what was said long ago. */
const BACKLOG_SAMPLES = 2 * RATE;
/** The room listens in blocks of 40 ms, and a part of one would wait there for the next request. */
const BLOCK_SAMPLES = 640;
const REQUEST_BLOCKS = 12;

/** @type {number[]} */
let waiting = [];
let captured = 0;
let countedFor = "";
let batchSamples = RATE / 10;
let isSending = false;

async function drain() {
  if (isSending) return;
  isSending = true;
  while (waiting.length >= Math.max(batchSamples, BLOCK_SAMPLES)) {
    const at = String(captured - waiting.length);
    const blocks = Math.min(REQUEST_BLOCKS, Math.floor(waiting.length / BLOCK_SAMPLES));
    const batch = waiting.splice(0, blocks * BLOCK_SAMPLES);
    const pcm = new DataView(new ArrayBuffer(2 * batch.length));
    for (const [index, sample] of batch.entries()) pcm.setInt16(2 * index, sample, true);
    await send("audio", pcm.buffer, { at });
  }
  isSending = false;
}

/** @param {Float32Array} samples */
export function upload(samples) {
  for (const sample of samples) waiting.push(Math.round(32767 * Math.max(-1, Math.min(1, sample))));
  captured += samples.length;
  waiting.splice(0, waiting.length - BACKLOG_SAMPLES);
  drain();
}

export function dropUnsent() {
  waiting = [];
}

on("room", ({ session }) => {
  if (!session || session === countedFor) return;
  countedFor = session;
  captured = 0;
  dropUnsent();
});

on("microphone", ({ batch_ms }) => {
  batchSamples = (RATE * batch_ms) / 1000;
  drain();
});
