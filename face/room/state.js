/** What is true of this room just now. The view and the relay are both told from here. */

/** @typedef {"insecure" | "asking" | "denied" | "missing" | "busy" | "paused" | "broken"} Trouble */

export const room = {
  /** Empty when this tab is a plain face. */
  name: "",
  /** Empty while the relay holds no room for this tab. */
  session: "",
  refusal: "",
  isReplaced: false,
  isMuted: false,
  /** Whether the page holds a track, whatever the relay asked for. */
  isMicrophoneOpen: false,
  cancelsEcho: true,
  /** @type {Trouble | null} */
  trouble: null,
  needsTouch: false,
  /** An open microphone usually stands in for that touch. This one has not, so nothing is recorded. */
  isDeaf: false,
};

/** @type {(() => void)[]} */
const watchers = [];

/** @param {() => void} watcher */
export function watch(watcher) {
  watchers.push(watcher);
}

/** @param {Partial<typeof room>} changes */
export function update(changes) {
  const before = JSON.stringify(room);
  Object.assign(room, changes);
  if (JSON.stringify(room) !== before) for (const watcher of watchers) watcher();
}

/** For each trouble, the cause and what to do. @type {Record<Trouble, [string, string]>} */
export const TROUBLES = {
  insecure: [
    "The browser gives its microphone only to a page on HTTPS",
    "Set face.https: true, start embody run again, and open the link that it prints.",
  ],
  asking: ["The browser is asking for the microphone", "Choose Allow."],
  denied: [
    "The browser does not allow the microphone",
    "Allow it in the site's settings, beside the address, and for the browser in the device's settings.",
  ],
  missing: ["This device has no microphone", "Plug one in."],
  busy: ["The microphone is in use, or did not start", "Close the app or the tab that has it."],
  paused: ["The device has paused the microphone", "End any call, and keep this page in front."],
  broken: ["This browser could not record", "Update it, or use another one."],
};
