"""An agent's tools for timers and the volume. None of them reaches a microphone."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from embody_mqtt.agent.house import House
from embody_mqtt.agent.readback import Readback
from embody_mqtt.errors import BrokerError, PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.node import SetVolume
from embody_mqtt.protocol.timers import Timer, TimerCommand, TimerState
from embody_mqtt.protocol.vocabulary import ALL_NODES
from embody_mqtt.protocol.wire import fresh_id

Arguments = dict[str, Any]
Answer = dict[str, object]

_TIMER_TOPIC = topics.command(TimerCommand.name)
# Past this, a speaker distorts. Only a person may ask for that.
_LOUDEST = 100


def _given(arguments: Arguments, *names: str) -> Arguments:
    """A model often fills in what it means to leave out."""
    return {name: arguments[name] for name in names if arguments.get(name)}


class HouseTools:
    """Each waits for the house's own word. It raises EmbodyError, in words for the model, if none comes."""

    def __init__(self, member: Member, house: Callable[[], House]) -> None:
        self._member, self._house, self._readback = member, house, Readback(member)

    def set_timer(self, arguments: Arguments, room: str | None) -> Answer:
        self._need_keeper()
        if room == ALL_NODES:
            raise PayloadError("a timer rings in one room; name one, or leave the room out")
        fields = _given(arguments, "seconds", "at", "name", "text")
        command = TimerCommand.of(fields | {"node": room, "id": fresh_id()})
        timer = self._readback.send(
            _TIMER_TOPIC,
            command,
            lambda: next((each for each in self._readback.timers if each.id == command.id), None),
        )
        if not timer:
            raise BrokerError(_unconfirmed("the timer", _TIMER_TOPIC))
        answer: Answer = {"ok": True, "timer": self._describe(timer)}
        house = self._house()
        can_sound = house.has_voice or bool(house.bells)
        return answer if can_sound else answer | {"warning": "no room can sound, so it only shows"}

    def list_timers(self, _arguments: Arguments, _room: str | None) -> Answer:
        self._need_keeper()
        return {"timers": [self._describe(each) for each in self._readback.timers]}

    def cancel_timer(self, arguments: Arguments, room: str | None) -> Answer:
        self._need_keeper()
        fields = _given(arguments, "id", "name", "all")
        command = TimerCommand.of(fields | {"action": "cancel", "node": None if room == ALL_NODES else room})
        with self._readback.turn:
            before = self._readback.timers

            def gone() -> list[Timer]:
                still = {each.id for each in self._readback.timers}
                return [each for each in before if each.id not in still and _may_mean(command, each)]

            cancelled = self._readback.send(_TIMER_TOPIC, command, gone)
        if not cancelled:
            raise BrokerError(_unconfirmed("the cancelling", _TIMER_TOPIC))
        return {"ok": True, "cancelled": [self._describe(each) for each in cancelled]}

    def set_volume(self, arguments: Arguments, room: str | None) -> Answer:
        house, volumes = self._house(), self._readback.volumes
        wanted = SetVolume.of({"value": arguments.get("percent")})
        if wanted.value > _LOUDEST:
            raise PayloadError(f"percent: give 0 to {_LOUDEST}")
        rooms = [each for each in house.names if volumes.get(each) is not None]
        if not rooms:
            raise PayloadError("no connected room has a volume")
        if room is None and len(rooms) > 1:
            raise PayloadError(f"say which room; give one of: {', '.join([*rooms, ALL_NODES])}")
        chosen = rooms if room is None or room == ALL_NODES else [room]
        results = [{"room": house.name_of(each), **self._turn_volume(each, wanted)} for each in chosen]
        return {"rooms": results} if room == ALL_NODES else results[0]

    def _turn_volume(self, node: str, command: SetVolume) -> Answer:
        """A mixer may stop short of what is asked, so the answer has the value that the room read back."""
        volumes, topic = self._readback.volumes, topics.node_command(node, command.name)
        before = volumes.get(node)
        try:
            if self._readback.send(topic, command, lambda: _has_moved(before, volumes.get(node), command)):
                return {"ok": True, "percent": volumes[node]}
        except PayloadError as error:
            return {"error": str(error)}
        return {"error": _unconfirmed("a change of volume", topic), "percent": volumes.get(node)}

    def _need_keeper(self) -> None:
        if not self._member.is_connected:
            raise BrokerError("the body has no connection to its broker")
        if not self._readback.has_keeper:
            raise BrokerError("timers need `embody run`, and none is connected")

    def _describe(self, timer: Timer) -> Answer:
        ends = datetime.fromisoformat(timer.ends) if timer.ends else None
        left = (ends - datetime.now(UTC)).total_seconds() if ends else timer.left or 0
        fields = timer.model_dump(mode="json", include={"id", "name", "kind", "state", "text"}) | {
            "room": self._house().name_of(timer.node),
            "ends": ends and ends.astimezone().isoformat(timespec="seconds"),
        }
        return _given(fields, *fields) | {
            "seconds_left": 0 if timer.state is TimerState.RINGING else max(0, round(left))
        }


def _may_mean(command: TimerCommand, timer: Timer) -> bool:
    """Another timer may end in the same moment."""
    if command.id:
        return timer.id == command.id
    return not command.timer_name or timer.name.casefold() == command.timer_name.casefold()


def _has_moved(before: int | None, now: int | None, command: SetVolume) -> bool:
    return now is not None and (now != before or now == round(command.value))


def _unconfirmed(what: str, topic: str) -> str:
    return f"the house did not confirm {what}; the agent's broker login may lack the right to write {topic}"
