"""Tells a room that waits for an answer what the agent is doing."""

from collections.abc import Callable

from embody_mqtt.conversation.lines import doing, line
from embody_mqtt.member import Member
from embody_mqtt.node.speech_selector import SpeechOutlet
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.speech.speech_queue import Utterance

# Seconds with no speech before each line. The last gap repeats.
GAPS: tuple[float, ...] = (3, 8, 15, 30, 60)


class ProgressLines:
    """For the member's own thread. `is_busy` tells whether the room listens, or has other things to say."""

    def __init__(
        self,
        member: Member,
        outlet: SpeechOutlet,
        is_ours: Callable[[str | None], bool],
        is_busy: Callable[[], bool],
    ) -> None:
        self._member, self._outlet, self._is_ours, self._is_busy = member, outlet, is_ours, is_busy
        # The oldest ask that the room waits for, with its agent's report.
        self._ask_id: str | None = None
        self._node: str | None = None
        self._agent: Report | None = None
        self._said: list[str] = []
        self._due = member.loop.alarm(self._say)
        member.on(topics.member(topics.ANY), lambda *_: self._review())
        member.when_members_change.append(self._review)

    def start_gap(self) -> None:
        """The silence begins again."""
        if self._ask_id:
            self._due.after(GAPS[min(len(self._said), len(GAPS) - 1)])

    def _review(self) -> None:
        awaited = (
            (ask.id, ask.node, report)
            for report in self._member.roster.live.values()
            for ask in report.asks
            if ask.speak and ask.node and self._is_ours(ask.node)
        )
        before = self._ask_id
        self._ask_id, self._node, self._agent = next(awaited, (None, None, None))
        if self._ask_id != before:
            if self._said:
                self._outlet.cancel(lambda each: each.gives_way)
            self._said = []
            self.start_gap()

    def _say(self) -> None:
        agent = self._agent
        if agent and agent.state is not State.WAITING and not agent.question and not self._is_busy():
            activity = doing(self._member.config, agent.state, agent.label)
            # Thinking is news only at first, and a tool only when it has changed.
            is_news = not self._said or (agent.state is State.WORKING and activity != self._said[-1])
            text = activity if is_news else line(self._member.config.voice.language, "still_working")
            self._said.append(activity)
            remark = Utterance(node=self._node, is_remark=True, gives_way=True)
            remark.lines.extend(spoken_sentences(text, language=self._member.config.voice.language))
            self._outlet.add(remark)
        self.start_gap()
