"""A node that only listens, in a process of its own, because PortAudio reads its environment once."""

import json
import os
import signal
import subprocess
import sys
import wave
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]


def clip(name):
    with wave.open(str(ROOT / "tests" / "data" / "listening" / f"{name}.wav")) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)


@contextmanager
def listening_node(sound, url, **sections):
    argv = [sys.executable, "-m", "tests.peers.listening_node", url, json.dumps(sections)]
    with subprocess.Popen(argv, env={**os.environ, **sound.env}, cwd=ROOT) as process:
        try:
            yield process
        finally:
            process.kill()


def _serve(url, sections):
    from embody_mqtt.engines.hearing import Hearing
    from embody_mqtt.node.node import Node
    from embody_mqtt.protocol.node import SetMute
    from embody_mqtt.transports.sound_card.microphone import Microphone
    from embody_mqtt.voice.listening import Listener
    from tests.peers.members import member

    node = Node(member(url, config=sections, kind="node"))
    node.on_command(SetMute, lambda command: node.set(mute=command.mute))
    with ExitStack() as parts:
        speaker = None
        if "voice" in sections:
            from embody_mqtt.engines.tts.shared import SharedTts
            from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker
            from embody_mqtt.voice.speaking import Speaker

            tts = parts.enter_context(SharedTts(node.config))
            speaker = parts.enter_context(Speaker(node, tts, Loudspeaker(node.config.audio.device)))
        hearing = parts.enter_context(Hearing(node.config))
        parts.enter_context(Listener(node, hearing, Microphone(node.config.voice_input.mic_source), speaker))
        parts.enter_context(node.member)
        signal.pause()


if __name__ == "__main__":
    _serve(sys.argv[1], json.loads(sys.argv[2]))
