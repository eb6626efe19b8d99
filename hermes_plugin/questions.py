"""Hermes's approvals and clarifying questions, as questions on the bodies."""

from functools import partial
from math import inf
from typing import Any

from embody_mqtt.agent.approvals import Display
from embody_mqtt.agent.questions import Pending, Questions, Resolve
from embody_mqtt.agent.trust import may_approve, why_no_asks
from embody_mqtt.member import Member
from embody_mqtt.protocol.report import place_of

from . import host, prompts
from .conversation import Conversation
from .terminal import Terminal


class HermesQuestions:
    """For the member's own thread. A question lasts as long as the tool call that raised it."""

    def __init__(self, member: Member, conversation: Conversation) -> None:
        self._config, self._conversation = member.config, conversation
        self._link = member.link
        self._questions = Questions(member)
        self._open: dict[tuple[str, str], Pending] = {}
        # The call of our own platform whose questions the adapter brings, one after another.
        self._awaited: tuple[str, str] | None = None

    def approval(self, turn_id: str, call_id: str, platform: str, details: dict[str, Any]) -> None:
        seconds, command = prompts.approval_seconds(), str(details.get("command"))
        speech = self._conversation.speeches.get(turn_id)
        ask_id = speech.reply.ask.id if speech and speech.is_asked else None
        in_gateway = details.get("surface") == "gateway"
        is_allowed = may_approve(self._config, self._link.admits_strangers)
        can_answer = in_gateway and is_allowed and self._may_quote(turn_id, platform)
        shown = prompts.displayed(command, details.get("tool_arguments")) if can_answer else None
        resolve: Resolve | None = None
        if in_gateway and host.RESOLVE_APPROVAL.get():
            resolve = partial(prompts.resolve_approval, str(details.get("session_key")), command)
        elif details.get("surface") == "cli" and isinstance(terminal := self._conversation.channel, Terminal):
            resolve = terminal.denial()
        text = self._where_to_approve(platform)
        # A refusal grants nothing, so whoever may ask the agent may also refuse its command.
        if resolve and (shown or ask_id or platform == host.PLATFORM):
            display = shown or Display(text, is_approvable=False)
            pending = self._questions.approval(display, resolve, seconds, ask_id=ask_id)
        elif resolve and not why_no_asks(self._config, self._link.admits_strangers):
            pending = self._questions.approval_elsewhere(text, resolve, seconds)
        else:
            pending = self._questions.notice(text, seconds)
        self._replace((turn_id, call_id), pending)

    def _where_to_approve(self, platform: str) -> str:
        if platform != host.PLATFORM:
            return f"Hermes needs an approval in {place_of(platform)}."
        cure = (
            "give the agent a broker login, or set agent.trust_anonymous_broker"
            if self._config.agent.allow_approve
            else "set agent.allow_approve"
        )
        return (
            "Hermes needs an approval, which cannot be given here. To give it, ask again in Hermes's "
            f"terminal or chat app. To approve here in future, {cure}."
        )

    def question(self, turn_id: str, call_id: str, platform: str, arguments: object) -> None:
        if platform == host.PLATFORM:
            self._awaited = (turn_id, call_id)
            return
        text = f"Hermes has a question in {place_of(platform)}"
        if self._may_quote(turn_id, platform) and isinstance(arguments, dict):
            text += f": {_asked_in(arguments)}"
        self._replace((turn_id, call_id), self._questions.notice(text, inf))

    def clarify(self, clarify_id: str, text: str, choices: list[str]) -> None:
        key = self._awaited
        if key is None:
            return
        speech, seconds = self._conversation.speeches.get(key[0]), prompts.clarify_seconds()
        if speech and speech.reply.is_closed:
            # The turn was stopped while its question was on the way.
            prompts.resolve_clarify(clarify_id, "")
            return
        if (
            speech
            and host.RESOLVE_CLARIFY.get()
            and not why_no_asks(self._config, self._link.admits_strangers)
        ):
            resolve = partial(prompts.resolve_clarify, clarify_id)
            pending = self._questions.choice(
                host.plain_question(text),
                list(map(host.plain_choice, choices)),
                resolve,
                seconds,
                speech.reply.ask,
            )
        else:
            pending = self._questions.notice("Hermes has a question.", seconds)
        self._replace(key, pending)

    def settle(self, turn_id: str, call_id: str | None = None) -> None:
        """That call is over; with no call, the whole turn."""
        if self._awaited and self._awaited[0] == turn_id and call_id in (None, self._awaited[1]):
            self._awaited = None
        for key in [key for key in self._open if key[0] == turn_id and call_id in (None, key[1])]:
            self._questions.withdraw(self._open.pop(key))

    def _replace(self, key: tuple[str, str], pending: Pending) -> None:
        if earlier := self._open.get(key):
            self._questions.withdraw(earlier)
        self._open[key] = pending

    def _may_quote(self, turn_id: str, platform: str) -> bool:
        return turn_id in self._conversation.speeches or platform in self._config.voice.speak_platforms


def _asked_in(arguments: dict[str, Any]) -> str:
    several = arguments.get("questions")
    asked = several if several and isinstance(several, list) else [arguments]
    return " ".join(str(each.get("question", "") if isinstance(each, dict) else each) for each in asked)
