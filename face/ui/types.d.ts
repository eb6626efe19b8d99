/** What the relay sends; docs/relay.md describes each field. */

export interface Settings {
  persona: { name: string };
  theme: string;
  theme_url: string | null;
  theme_problem?: string | null;
  states: Record<string, string>;
  moods: Record<string, string>;
  demo: boolean;
  captions: boolean;
  view_only: boolean;
  may_approve: boolean;
  rooms?: { why_not: string | null };
}

export interface Question {
  id: string;
  kind: "approval" | "choice" | "notice";
  text: string;
  choices: string[];
  answerable: boolean;
  expires_in: number | null;
}

export interface Agent {
  name: string;
  state: string;
  needs_person: boolean;
  question: string | null;
}

export interface Moment {
  state: string;
  mood: string;
  expression?: string;
  status: string;
  sleep?: boolean;
  question?: Question | null;
}

export interface Show {
  title: string;
  content: string;
  format: "text" | "markdown" | "image";
  html?: string;
}

export interface Controls {
  node: string | null;
  nodes: string[];
  abilities: string[];
  brightness: number | null;
  volume: number | null;
  mic_gain: number | null;
  mic_muted: boolean | null;
  system_muted: ("speaker" | "microphone")[];
  listening: boolean;
}

export interface Timer {
  id: string;
  name: string;
  text: string;
  kind: "timer" | "alarm" | "reminder";
  state: "running" | "paused" | "ringing";
  /** Seconds, as the event was sent. */
  left: number;
  /** An alarm's or a reminder's time of day. */
  at: string | null;
}

export interface Turn {
  id: string;
  /** Unix seconds. */
  at: number;
  /** Grows with each change. */
  rev: number;
  room: string | null;
  spoken: boolean;
  text: string;
  answer: string;
  html: string;
  state: "waiting" | "answering" | "done" | "failed" | "stopped" | "dropped";
  error: string | null;
  /** It failed only in that no more was heard of it, so it may have run. */
  in_doubt: boolean;
  reason: string | null;
  tools: string[];
  questions: { kind: Question["kind"]; text: string; answer: string | null }[];
  shown: { title: string; format: Show["format"] }[];
}

/** What was typed on this screen, until the relay tells of its turn. */
export interface Unsent {
  id: string;
  at: number;
  text: string;
}

export interface Events {
  settings: Settings;
  /** A connection has begun, and no later event will be missed. */
  opened: null;
  turn: Turn;
  history: { cleared: boolean };
  /** The stream has ended. `status` is the relay's answer to `config`, or 0 for none. */
  closed: { status: number; cause: string };
  /** One connection has ended, though the next may follow at once. */
  hangup: null;
  moment: Moment;
  show: { show: Show | null };
  mouth: { mouth?: number[]; visemes?: string[]; step?: number; delay?: number; left?: number | null; stop?: boolean };
  input: { input_rms: number; input_peak: number };
  controls: Controls;
  agents: { agents: Agent[] };
  timers: { timers: Timer[] };
  heard: { text: string };
  said: { text: string; seconds?: number | null };
  unspoken: { text?: string; stop?: boolean };
  voices: { nodes: string[] };
  reply: { id: string; seq: number; text: string; final: boolean; error: string | null };
  touched: { zone: string };
  refused: { topic: string; error: string };
  speech: { text?: string; words?: string; language?: string; stop?: boolean };
  room: { node?: string; name?: string; session?: string; error?: string; replaced?: boolean };
  microphone: { open: boolean; batch_ms: number };
  audio: { at: number; rate: number; pcm: string; mouth: number[]; visemes: string[]; step: number };
  flush: { at: number };
  gain: { value: number };
}

export type Character = Awaited<ReturnType<typeof import("../rig/character.js").createCharacter>>;
