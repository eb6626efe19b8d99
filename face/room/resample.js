/** Changes the rate of a stream of sound. A browser's own way clicks between buffers, or lets high tones fold down. */

/** Of the filter's sinc, on each side. */
const ZERO_CROSSINGS = 24;
/** The share of the lower rate's band that is kept, so that the filter has closed by its edge. */
const BAND = 0.9;

/** @param {number} a @param {number} b @returns {number} */
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

/** A Blackman-windowed sinc, for a sample that lies `fraction` past an input sample.
 * @param {number} fraction @param {number} reach @param {number} cutoff */
function kernel(fraction, reach, cutoff) {
  const taps = Float32Array.from({ length: 2 * reach }, (_, index) => {
    const angle = Math.PI * (index - reach + 1 - fraction);
    const taper = 0.42 + 0.5 * Math.cos(angle / reach) + 0.08 * Math.cos((2 * angle) / reach);
    return taper * (angle ? Math.sin(angle * cutoff) / angle : cutoff);
  });
  const sum = taps.reduce((total, tap) => total + tap);
  return taps.map((tap) => tap / sum);
}

/** Gives a function that takes each piece in turn. It holds back a millisecond or two, and shifts nothing in time.
 * @param {number} from @param {number} to @returns {(samples: Float32Array) => Float32Array} */
export function resampler(from, to) {
  if (from === to) return (samples) => samples;
  const [stride, phases] = [from / gcd(from, to), to / gcd(from, to)];
  const scale = Math.min(1, to / from);
  const reach = Math.ceil(ZERO_CROSSINGS / scale);
  /** @type {Float32Array[]} */
  const kernels = [];
  let held = new Float32Array(reach - 1);
  /** Where the next sample lies in `held`, in whole phases, so that no error builds up over days. */
  let place = 0;

  return (samples) => {
    const input = new Float32Array(held.length + samples.length);
    input.set(held);
    input.set(samples, held.length);
    const output = new Float32Array(Math.max(0, Math.ceil(((input.length - 2 * reach + 1) * phases - place) / stride)));
    for (let index = 0; index < output.length; index++, place += stride) {
      const first = Math.floor(place / phases);
      const phase = place % phases;
      kernels[phase] ??= kernel(phase / phases, reach, BAND * scale);
      const taps = kernels[phase];
      let sum = 0;
      for (let tap = 0; tap < taps.length; tap++) sum += taps[tap] * input[first + tap];
      output[index] = sum;
    }
    held = input.slice(Math.floor(place / phases));
    place %= phases;
    return output;
  };
}
