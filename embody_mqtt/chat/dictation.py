"""One spoken message, from this machine's microphone."""

from collections.abc import Callable
from queue import Empty, SimpleQueue
from time import monotonic

from embody_mqtt.audio.samples import Block
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import Recogniser, open_recogniser
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import choose_detector
from embody_mqtt.engines.turn_model import SharedTurnModel
from embody_mqtt.engines.vad import SpeechDetector, SpeechModel
from embody_mqtt.errors import AudioError
from embody_mqtt.transports.sound_card.microphone import capture
from embody_mqtt.voice.listening.recording import Cause, Recording

_DEAD_SECONDS = 5


class Dictation:
    def __init__(self, config: Config, recogniser: Recogniser | None = None) -> None:
        """Loads the models. Raises EngineError."""
        self._settings = config.voice_input
        self._recogniser = recogniser or open_recogniser(config)
        self._recogniser.load()
        self._detector = SpeechDetector(SpeechModel())
        # It lasts as long as the chat's process.
        turn_model = SharedTurnModel(config).__enter__()
        turn_model.load()
        self._turn_detector = choose_detector(config, turn_model.judge)

    def listen(self, tell: Callable[[str], object]) -> str:
        """Until the speaker has finished; "" if nobody speaks. Raises AudioError and EngineError."""
        settings = self._settings
        blocks: SimpleQueue[Block] = SimpleQueue()
        self._detector.reset()
        with capture(settings.mic_source, blocks.put):
            tell("Listening…")
            now = monotonic()
            recording = Recording(Cause.ENTER, now, wait_until=now + settings.wait_seconds)
            while not recording.is_over(recording.ended, settings.max_seconds):
                try:
                    block = blocks.get(timeout=_DEAD_SECONDS)
                except Empty:
                    raise AudioError("the microphone sends nothing; was it unplugged?") from None
                recording.add(block, self._detector.chance(block.samples))
                if recording.seems_finished(self._turn_detector):
                    self._words_in(recording)
                if recording.is_finished(self._turn_detector, recording.ended):
                    break
        text = self._words_in(recording) if recording.has_speech else ""
        tell(f"Heard: {text}" if text else "Heard nothing.")
        return text

    def _words_in(self, recording: Recording) -> str:
        if not recording.job:
            recording.job = Job(recording.samples, text=self._recogniser.transcribe(recording.samples))
        return recording.job.text or ""
