"""A node that only speaks, in a process of its own, since PortAudio reads its environment once."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from queue import SimpleQueue


class SpeakingNode:
    """`done` lists what the speaker's `when_done` was given."""

    def __init__(self, process):
        self.process, self.done, self._answers = process, [], SimpleQueue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        for kind, value in map(json.loads, self.process.stdout):
            (self.done.append if kind == "done" else self._answers.put)(value)

    def ask(self, *call):
        """Call a method of the speaker."""
        print(json.dumps(call), file=self.process.stdin, flush=True)
        return self._answers.get(timeout=30)


@contextmanager
def speaking_node(url, env, name, voice):
    argv = [sys.executable, "-m", __name__, url, json.dumps({"node": {"id": name}, "voice": voice})]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, env={**os.environ, **env}, text=True, **pipes) as process:
        node = SpeakingNode(process)
        try:
            yield node
        finally:
            process.kill()
            node.reader.join()


def _serve(url, config):
    from embody_mqtt.engines.tts.shared import SharedTts
    from embody_mqtt.node.node import Node
    from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker
    from embody_mqtt.voice.speaking import Speaker
    from tests.peers.members import member

    def tell(*news):
        os.write(1, f"{json.dumps(news)}\n".encode())

    node = Node(member(url, config=json.loads(config)))
    tts = SharedTts(node.config)
    speaker = Speaker(node, tts, Loudspeaker(node.config.audio.device))
    speaker.when_done.append(lambda line: tell("done", line))
    with tts, node.member, speaker:
        for method, *arguments in map(json.loads, sys.stdin):
            tell("answer", getattr(speaker, method)(*arguments))


if __name__ == "__main__":
    _serve(*sys.argv[1:])
