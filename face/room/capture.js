/** Runs on the audio thread, and hands the microphone's sound to the page. Unlike a timer, it keeps pace in a hidden tab. */

const BLOCK_SECONDS = 0.01;

class Capture extends AudioWorkletProcessor {
  block = new Float32Array(Math.round(sampleRate * BLOCK_SECONDS));
  filled = 0;
  isWanted = true;

  constructor() {
    super();
    this.port.onmessage = () => {
      this.isWanted = false;
    };
  }

  /** @param {Float32Array[][]} inputs */
  process(inputs) {
    for (const sample of inputs[0][0] ?? []) {
      this.block[this.filled++] = sample;
      if (this.filled < this.block.length) continue;
      this.port.postMessage(this.block);
      this.filled = 0;
    }
    return this.isWanted;
  }
}

registerProcessor("capture", Capture);
