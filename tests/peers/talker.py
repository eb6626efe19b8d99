"""A room from its transcripts on: the real sender and choice of speech, with no sound."""

from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event

from embody_mqtt.node.node import Node
from embody_mqtt.node.speech_selector import SpeechSelector
from embody_mqtt.protocol.report import Rank
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.speech.speech_queue import SpeechQueue
from embody_mqtt.voice.listening.sender import TranscriptSender
from tests.peers.members import member
from tests.peers.waiting import wait_until


class Talker:
    def __init__(self, node):
        self.node, self.member, self.lines = node, node.member, []
        self.sender = TranscriptSender(node, lambda _problem, key: self.lines.append(key))
        self.speech = SpeechQueue(on_cancel=lambda: None)
        SpeechSelector(self.member, self.speech, lambda room: room in (None, node.id), print, node.id)

    def do(self, action):
        """On the member's thread, once that has handled all that it had begun."""
        results = SimpleQueue()
        self.member.loop.call(lambda: results.put(action()))
        return results.get(timeout=10)

    def say(self, text, joins=False):
        """As the listener does. Returns once the words have been handed over."""
        handed_over = Event()
        self.node.set(listening=True)
        self.do(lambda: self.sender.deliver(text, handed_over.set, joins=joins))
        assert handed_over.wait(30)
        self.do(lambda: self.node.set(listening=False))

    def resume(self):
        self.node.set(listening=True)
        self.do(self.sender.withdraw)

    def sees(self, state, timeout=10):
        """Until this room knows the agent to be in that state."""
        reports = self.member.roster.live
        wait_until(
            lambda: self.do(lambda: any(each.is_agent and each.state == state for each in reports.values())),
            timeout,
        )

    def unsaid(self):
        """What the speaker has been given to say, in order."""
        return self.do(lambda: " ".join(line for each in self.speech._utterances for line in each.lines))


@contextmanager
def talker(url, room="den"):
    made = Talker(Node(member(url, Rank.NEVER, config={"node": {"id": room}})))
    with made.member:
        made.node.offer(Ability.LISTEN)
        wait_until(lambda: made.member.seen and made.do(lambda: made.member.roster.best(Ability.ASK)))
        yield made
