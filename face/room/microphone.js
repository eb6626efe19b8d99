/** Holds the microphone while the relay wants it, and no longer. */

/** @import { Trouble } from "./state.js" */

import { on } from "../ui/relay.js";
import { audioContext, renewals, resume } from "./context.js";
import { resampler } from "./resample.js";
import { room, update, watch } from "./state.js";
import { dropUnsent, RATE, upload } from "./uplink.js";

const RETRY_MS = 3000;
const PROMPT_MS = 1000;
/** Noise suppression costs the recogniser more words than it saves. */
const WISHES = { channelCount: 1, echoCancellation: true, noiseSuppression: false, autoGainControl: true };
/** @type {Record<string, Trouble>} */
const BY_ERROR = {
  NotAllowedError: "denied",
  SecurityError: "denied",
  NotFoundError: "missing",
  OverconstrainedError: "missing",
  NotReadableError: "busy",
  AbortError: "busy",
};

let isAskedFor = false;
let isOpening = false;
let hasFailed = false;
let failedLoads = 0;
let retryTimer = 0;
/** @type {(() => void) | null} */
let letGo = null;

/** The relay asks for no microphone that is in trouble, so the page finds out by itself when that is over. */
const isWanted = () => Boolean(room.session && !room.isMuted && (isAskedFor || room.trouble));

const permission = () => navigator.permissions?.query({ name: "microphone" }).catch(() => null);

/** On an iPhone, "playback" is heard even with the ring switch off. @param {"playback" | "play-and-record"} type */
function setAudioSession(type) {
  if (navigator.audioSession) navigator.audioSession.type = type;
}

function release() {
  if (!letGo) return;
  letGo();
  letGo = null;
  dropUnsent();
  setAudioSession("playback");
  update({ isMicrophoneOpen: false });
}

/** @param {MediaStream} stream */
function hold(stream) {
  const [track] = stream.getAudioTracks();
  letGo = () => track.stop();
  update({ isMicrophoneOpen: true, cancelsEcho: Boolean(track.getSettings().echoCancellation ?? true) });
  // The update may have found that nobody wants it any more.
  if (!isWanted()) return release();

  const context = audioContext();
  const source = context.createMediaStreamSource(stream);
  const capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  const resample = resampler(context.sampleRate, RATE);
  capture.port.onmessage = ({ data }) => isAskedFor && upload(resample(data));
  // It puts out silence. Safari runs only what leads to the loudspeaker.
  source.connect(capture).connect(context.destination);
  letGo = () => {
    track.onmute = track.onunmute = track.onended = capture.port.onmessage = null;
    track.stop();
    source.disconnect();
    capture.disconnect();
    capture.port.postMessage("stop");
  };
  const notePause = () => update({ trouble: track.muted ? "paused" : null });
  track.onmute = track.onunmute = notePause;
  track.onended = () => fail("busy");
  resume();
  notePause();
}

/** @param {Trouble} trouble */
function fail(trouble) {
  hasFailed = true;
  release();
  update({ trouble });
  // Asking again by the clock would nag someone who has said no.
  if (trouble !== "denied") retryTimer = setTimeout(retryMicrophone, RETRY_MS);
}

async function loadCapture() {
  // A browser remembers that a module failed, so each new try has an address of its own.
  const url = new URL(failedLoads ? `capture.js?try=${failedLoads}` : "capture.js", import.meta.url);
  try {
    await audioContext().audioWorklet.addModule(url);
  } catch (cause) {
    failedLoads++;
    throw new Error("capture.js did not load", { cause });
  }
}

async function open() {
  isOpening = true;
  const prompted = setTimeout(async () => {
    if ((await permission())?.state !== "granted" && isOpening) update({ trouble: "asking" });
  }, PROMPT_MS);
  try {
    await loadCapture();
    if (isWanted()) {
      setAudioSession("play-and-record");
      hold(await navigator.mediaDevices.getUserMedia({ audio: WISHES }));
    }
  } catch (error) {
    console.debug("No microphone:", error);
    fail((error instanceof Error && BY_ERROR[error.name]) || "broken");
  }
  clearTimeout(prompted);
  isOpening = false;
  settle();
}

function settle() {
  if (!room.session) isAskedFor = false;
  if (!isWanted()) release();
  else if (isSecureContext && !letGo && !isOpening && !hasFailed) open();
}

export function retryMicrophone() {
  clearTimeout(retryTimer);
  hasFailed = false;
  if (room.trouble === "paused") release();
  settle();
}

on("microphone", ({ open }) => {
  isAskedFor = open;
  settle();
});
watch(settle);
renewals.addEventListener("change", () => {
  release();
  settle();
});
document.addEventListener("visibilitychange", () => document.hidden || room.trouble === "denied" || retryMicrophone());
permission()?.then((status) => status?.addEventListener("change", retryMicrophone));
setAudioSession("playback");
if (!isSecureContext) update({ trouble: "insecure" });
