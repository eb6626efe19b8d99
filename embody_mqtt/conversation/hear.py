"""Routes the text that comes on `cmd/hear`."""

from collections import deque
from dataclasses import dataclass

from embody_mqtt.agent.trust import relies_on_login, why_no_asks
from embody_mqtt.conversation.agents import spoken_refusal
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.route import Route, follow
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import addressed
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Ask, Hear
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import fresh_id

_IDS_KEPT = 1024


@dataclass(frozen=True)
class _AskAgent:
    """The last step. The ask has the same id and options, so the agent's reply is the one answer."""

    hear: Hear

    def take(self, sentence: Sentence) -> None:
        member, hear = sentence.member, self.hear
        agent, text = (hear.agent, hear.text) if hear.agent else addressed(hear.text, member.agents.listed)
        if cause := spoken_refusal(member, agent):
            sentence.fail(cause)
        else:
            member.send(Ask(**dict(hear) | {"agent": agent, "text": text}))


class HearRouter:
    """Make it before the member starts. Every `embody run` has one, and the best of them routes."""

    def __init__(self, member: Member, route: Route) -> None:
        self._member, self._route = member, route
        self._seen: deque[str] = deque(maxlen=_IDS_KEPT)
        config = member.config
        if config.route.home and config.home_assistant.url and config.home_assistant.token:
            member.offer(Ability.HOME)
            if relies_on_login(config):
                # The link asks whether the broker takes strangers only if somebody waits for the result.
                member.link.when_checked.append(lambda: None)
        member.offer(Ability.HEAR)
        member.on_command(Hear, self._on_hear)

    def _on_hear(self, hear: Hear) -> None:
        roster = self._member.roster
        router = roster.best(Ability.HOME) or roster.best(Ability.HEAR)
        if router is None or hear.id in self._seen:
            return
        # Remembered by every router, so that a repeat is dropped after a hand-over too.
        if hear.id:
            self._seen.append(hear.id)
        if router == self._member.id:
            self._follow(hear)

    def _follow(self, hear: Hear) -> None:
        member, agent = self._member, _AskAgent(hear)
        is_trusted = not why_no_asks(member.config, member.link.admits_strangers)
        steps = self._route.steps(agent, reaches_home=is_trusted)
        if hear.attachments or hear.agent:
            # Only an agent can look at attachments, and what names one is meant for it.
            steps = [step for step in steps if step is agent]

        def reply(text: str = "", error: str | None = None) -> None:
            piece = AnyReply(
                id=hear.id or fresh_id(),
                seq=1,
                text=text,
                final=True,
                error=error,
                speak=hear.speak,
                node=hear.node,
                kept=text if hear.keep else None,
                aside=True,
            )
            member.publish(topics.REPLY, piece.encode())

        follow(steps, Sentence(hear.text, hear.node, member, reply, lambda why: reply(error=why), reply))
