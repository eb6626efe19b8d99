/** What browsers have and TypeScript's own library lacks. */

declare const sampleRate: number;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: new () => AudioWorkletProcessor): void;

interface Navigator {
  audioSession?: { type: "playback" | "play-and-record" };
}
