"""Tabs as rooms: real Chromium, with a WAV file as its microphone."""

import wave

import numpy as np

from tests.peers.waiting import wait_until

PATIENCE = 60
RATE = 16_000

# Watches the browser's own objects from outside, and changes nothing that the page does with them.
NOTE_SOUND = """
Object.assign(window, {tracks: [], buffers: [], mouths: [], notices: []});
const ask = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (ask) navigator.mediaDevices.getUserMedia = async (wishes) => {
    const stream = await ask(wishes);
    tracks.push(...stream.getTracks());
    return stream;
};
const connect = AudioNode.prototype.connect;
GainNode.prototype.connect = function (target) {
    window.tap = connect.call(this, new AnalyserNode(this.context, {fftSize: 16384}));
    return connect.call(this, target);
};
window.loudness = () => {
    const samples = new Float32Array(16384);
    window.tap?.getFloatTimeDomainData(samples);
    return Math.max(...samples);
};
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
    buffers.push({when, buffer: this.buffer});
    return start.call(this, when);
};
new MutationObserver((changes) => {
    const title = document.querySelector("#room-notice:not([hidden]) #room-title")?.textContent;
    if (title && title !== notices.at(-1)) notices.push(title);
    const mouth = changes.find((change) => change.attributeName === "data-mouth-open");
    if (!mouth || !window.tap) return;
    const {contextTime, performanceTime} = tap.context.getOutputTimestamp();
    const heard = contextTime + (performance.now() - performanceTime) / 1000;
    mouths.push([heard, Number(mouth.target.dataset.mouthOpen)]);
}).observe(document, {subtree: true, attributes: true, childList: true});
"""
# Each buffer's start, its length, and its loudness every 10 ms.
SCHEDULE = """buffers.map(({when, buffer}) => {
    const [samples, step, levels] = [buffer.getChannelData(0), Math.round(buffer.sampleRate / 100), []];
    for (let at = 0; at < samples.length; at += step)
        levels.push(Math.hypot(...samples.subarray(at, at + step)));
    return {when, seconds: buffer.duration, levels};
})"""


class WavMicrophone:
    """Chromium reads the file each time that a page opens the microphone, and plays it once."""

    def __init__(self, path):
        self.path = path
        self.flags = (
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={path}%noloop",
        )
        self.load()

    def load(self, samples=()):
        sound = np.concatenate([np.zeros(3 * RATE // 2), samples, np.zeros(RATE)])
        with wave.open(str(self.path), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes())


def until(face, condition):
    wait_until(lambda: face.page.evaluate(condition), PATIENCE, lambda: f"not {condition}: {face.text()}")


def wait_microphone(face, is_open):
    """Until the browser's own track says so. The screen must agree in that very moment."""
    state = """[tracks.filter((track) => track.readyState === "live").length,
                Boolean(document.querySelector(".room-badge[data-open]:not([hidden])"))]"""

    def has_settled():
        live, is_shown = face.page.evaluate(state)
        assert live == is_shown
        return live == is_open

    wait_until(has_settled, PATIENCE, face.text)


def mouth_lag(face):
    """The seconds by which the drawn mouth follows the sound that leaves the speaker."""
    schedule = face.page.evaluate(SCHEDULE)
    times = np.concatenate([each["when"] + (np.arange(len(each["levels"])) + 0.5) / 100 for each in schedule])
    levels = np.concatenate([each["levels"] for each in schedule])
    drawn, opening = np.array(face.page.evaluate("mouths")).T

    def fit(lag):
        return np.corrcoef(np.interp(drawn - lag, times, levels, 0, 0), opening)[0, 1]

    lag = max(np.arange(-0.3, 0.3, 0.005), key=fit)
    print(f"The mouth lags by {lag:.3f} s, with a fit of {fit(lag):.2f} over {len(drawn)} frames")
    assert fit(lag) > 0.5, "the mouth does not follow the sound at all"
    return lag
