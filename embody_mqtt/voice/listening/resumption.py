"""The moments after a recording has ended, in which its speaker may go on."""

from embody_mqtt.audio.samples import BLOCK_SECONDS, Block
from embody_mqtt.voice.listening.recording import LEAST_SPEECH_BLOCKS, STARTS_SPEECH, Recording

_JOIN_SECONDS = 1.5


class Resumption:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.has_speech = False
        # Speech that begins at the last moment needs some blocks to be known as speech.
        self._until = recording.speech_ended + _JOIN_SECONDS + LEAST_SPEECH_BLOCKS * BLOCK_SECONDS
        self._heard: list[tuple[Block, float]] = []
        self._run = 0

    def add(self, block: Block, speech_chance: float) -> None:
        self._heard.append((block, speech_chance))
        is_speech = speech_chance >= STARTS_SPEECH and not block.may_be_echo
        self._run = self._run + 1 if is_speech else 0
        self.has_speech |= self._run >= LEAST_SPEECH_BLOCKS and block.at <= self._until

    def is_over(self, now: float) -> bool:
        return now > self._until

    def reopen(self) -> Recording:
        """The recording, with all that has been heard since it ended."""
        self.recording.paused_at = self.recording.ended
        for block, speech_chance in self._heard:
            self.recording.add(block, speech_chance)
        return self.recording
