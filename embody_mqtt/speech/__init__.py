"""Turns an agent's streaming Markdown into sentences that can be said aloud, and queues them. No I/O."""

from embody_mqtt.speech.reading import Reading, ReplyReader, spoken_sentences
from embody_mqtt.speech.segmenter import Segmenter

__all__ = ["Reading", "ReplyReader", "Segmenter", "spoken_sentences"]
