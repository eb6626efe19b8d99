"""What the agent's tools and the `/embody` command do. They run on Hermes's threads."""

import mimetypes
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import Any

from embody_mqtt.agent.house import House
from embody_mqtt.agent.house_tools import HouseTools
from embody_mqtt.agent.trust import may_approve, why_no_asks
from embody_mqtt.errors import EmbodyError, PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Command, Say, SetExpression, SetMood, Show
from embody_mqtt.protocol.vocabulary import Expression, Mood

from . import host

_NO_BROKER = "the body has no connection to its broker"


class Actions:
    def __init__(
        self,
        member: Member,
        platform_of: Callable[[str], str | None],
        house: Callable[[], House],
        room_of: Callable[[str], str | None],
    ) -> None:
        self._member, self._platform_of, self._house, self._room_of = member, platform_of, house, room_of
        self._is_review = host.review_test()
        tools = HouseTools(member, house)
        self._confirmed = {
            "embody_timer_set": tools.set_timer,
            "embody_timer_list": tools.list_timers,
            "embody_timer_cancel": tools.cancel_timer,
            "embody_volume": tools.set_volume,
        }

    def answer(self, name: str, arguments: dict[str, Any], session: str) -> dict[str, object]:
        """Runs any of the tools, and returns what the model is told."""
        if name == "embody_rooms":
            return self.rooms(session)
        if name not in self._confirmed:
            error = self.tool(name, arguments, session)
            return {"error": error} if error else {"ok": True}
        if refusal := self._why_not(session):
            return {"error": refusal}
        try:
            return self._confirmed[name](
                arguments, self._node_for(arguments, session) or self._satellite(session)
            )
        except EmbodyError as failure:
            return {"error": str(failure)}

    def tool(self, name: str, arguments: dict[str, Any], session: str) -> str | None:
        """Returns what went wrong, in words for the model."""
        if refusal := self._why_not(session, from_anywhere=name == "embody_express"):
            return refusal
        try:
            ours = {"node": self._node_for(arguments, session), "member": self._member.id}
            return self._send(*_commands(name, arguments | ours))
        except (PayloadError, OSError) as error:
            return str(error)

    def rooms(self, session: str) -> dict[str, object]:
        if not self._member.is_connected:
            return {"error": _NO_BROKER}
        house, room = self._house(), self._room_of(session)
        rooms = [{"id": node, "name": name} for node, name in house.names.items()]
        return {"rooms": rooms, "user_is_in": house.satellites.get(room or "", room)}

    def _why_not(self, session: str, *, from_anywhere: bool = False) -> str | None:
        if self._is_review():
            return "a background review has no body"
        platform = self._platform_of(session)
        heard = (*self._member.config.voice.speak_platforms, host.PLATFORM, host.CRON)
        if not from_anywhere and platform not in heard:
            return (
                f"words from {platform} stay out of the house; the user can add it to voice.speak_platforms"
            )
        return None

    def _node_for(self, arguments: dict[str, Any], session: str) -> str | None:
        if wanted := str(arguments.get("room") or arguments.get("node") or "").strip():
            return self._house().find(wanted)
        return self._house().if_connected(self._room_of(session))

    def _satellite(self, session: str) -> str | None:
        """It can ring for a timer, though it can neither show nor say anything for a tool."""
        node = self._room_of(session)
        return node if node in self._house().satellites else None

    def command(self, arguments: str) -> str:
        match arguments.lower().split():
            case [] | ["status" | "state"]:
                return self._status()
            case ["mood", word] if word in set(Mood):
                return self._send(SetMood(mood=Mood(word))) or f"The mood is {word}."
            case ["face", word] if word in set(Expression):
                return self._send(SetExpression(expression=Expression(word))) or f"The face is {word}."
            case ["test"]:
                line = "This is a test. I can reach my body."
                sent = self._send(SetMood(mood=Mood.HAPPY), Show(content=line), Say(text=line))
                return sent or "The body should now smile, show a line and say it."
        return f"Use /embody status, test, face EXPRESSION, or mood with one of: {', '.join(Mood)}."

    def _status(self) -> str:
        member, config = self._member, self._member.config
        now, admits_strangers = member.snapshot, member.link.admits_strangers
        if not now:
            return f"The persona is lost: no answer from the broker at {config.mqtt.endpoint}."
        return (
            f"{config.persona.name} is {now.state} and {now.mood}, on {config.mqtt.endpoint}.\n"
            f"Asks: {why_no_asks(config, admits_strangers) or 'allowed'}.\n"
            f"Approvals from bodies: {'allowed' if may_approve(config, admits_strangers) else 'off'}."
        )

    def _send(self, *commands: Command) -> str | None:
        if not self._member.is_connected:
            return _NO_BROKER
        for command in commands:
            self._member.send(command)
        return None


def _commands(tool: str, arguments: dict[str, Any]) -> list[Command]:
    if tool == "embody_say":
        return [Say.of(arguments)]
    if tool == "embody_show":
        content = str(arguments.get("content", ""))
        if arguments.get("format") == "image" and not content.startswith("data:"):
            content = _data_url(Path(content).expanduser())
        return [Show.of({**arguments, "content": content})]
    wanted = [kind.of(arguments) for kind in (SetMood, SetExpression) if arguments.get(kind.name)]
    if not wanted:
        raise PayloadError("give a mood or an expression")
    return list(wanted)


def _data_url(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > limits.MEDIA_BYTES * 3 // 4:
        raise PayloadError("content: give the path of a picture of at most 2 MB")
    return f"data:{mimetypes.guess_type(path)[0]};base64,{b64encode(path.read_bytes()).decode()}"
