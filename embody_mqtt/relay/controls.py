"""The `/control/*` routes: each checks a request, and sends it on as an MQTT command."""

from time import monotonic
from typing import Any, TypeVar

from flask import Blueprint, Response, abort, jsonify, request

from embody_mqtt.errors import BrokerError, PayloadError
from embody_mqtt.member import Member
from embody_mqtt.node.timer_watch import TimerSource
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Answer, Ask, Command, Say, SetMood, SetSleep, Show, Stop, Touch
from embody_mqtt.protocol.messages import DENY, QuestionKind, Reply
from embody_mqtt.protocol.node import (
    NodeCommand,
    PowerOff,
    PushToTalk,
    SetBrightness,
    SetMicGain,
    SetMute,
    SetVolume,
    Watch,
)
from embody_mqtt.protocol.rate import RateLimit
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import fresh_id, load_json
from embody_mqtt.relay import stage
from embody_mqtt.relay.asks import FaceAsks
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.guard import Access, Guard
from embody_mqtt.relay.room_names import room_id, room_name
from embody_mqtt.relay.stopping import aim, out_of_reach
from embody_mqtt.relay.system_mutes import follow_system_mutes

_Command = TypeVar("_Command", bound=Command)
_Fields = dict[str, Any]

_READ_BACK_SECONDS = 1
_LEVELS = {command.name: command for command in (SetBrightness, SetVolume, SetMicGain)}


def json_body() -> _Fields:
    """Whatever its content type: a closing tab can only send a beacon, which is plain text."""
    try:
        fields = load_json(request.get_data(as_text=True) or "{}")
    except ValueError as error:
        abort(400, f"the body is not JSON: {error}")
    if not isinstance(fields, dict):
        abort(400, "the body must be a JSON object")
    return fields


def wanted_node() -> str | None:
    room = request.args.get("room")
    return room_id(room_name(room)) if room else request.args.get("node")


class Controls:
    def __init__(self, member: Member, feed: Feed, guard: Guard, keeper: TimerSource | None = None) -> None:
        self._member, self._feed, self._guard = member, feed, guard
        self._keeper = keeper
        self._rate = RateLimit()
        follow_system_mutes(member, feed)
        self._asks = FaceAsks(member, self._tell)

    def blueprint(self) -> Blueprint:
        routes = Blueprint("control", __name__, url_prefix="/control")
        routes.get("/state")(self.state)
        routes.post(f"/<any({', '.join(_LEVELS)}):name>")(self.level)
        to_node = (self.mic_mute, self.ptt, self.watch, self.shutdown, self.camera)
        to_persona = (
            self.mood,
            self.touch,
            self.sleep,
            self.show,
            self.say,
            self.ask,
            self.stop,
            self.answer,
        )
        for view in (*to_node, *to_persona):
            routes.post(f"/{view.__name__}")(view)
        return routes

    def state(self) -> Response:
        return jsonify(self._feed.rooms.controls(wanted_node()))

    def level(self, name: str) -> Response:
        command = _LEVELS[name].of(json_body())
        node = self._send_to_node(command)
        applied = self._read_back(node, name, round(dict(command)["value"]))
        return jsonify(ok=True, value=applied, **{name: applied})

    def mic_mute(self) -> Response:
        fields = json_body()
        is_muted = self._feed.rooms.controls(wanted_node())["mic_muted"]
        muted = not is_muted if fields.get("action") == "toggle" else fields.get("muted")
        if not isinstance(muted, bool):
            abort(400, 'give "muted" as true or false, or "action": "toggle"')
        node = self._send_to_node(SetMute(mute=muted))
        return jsonify(ok=True, mic_muted=self._read_back(node, "mic_muted", muted))

    def ptt(self) -> Response:
        command = PushToTalk.of(json_body())
        node = self._send_to_node(command)
        return jsonify(ok=True, listening=self._read_back(node, "listening", command.action == "start"))

    def watch(self) -> Response:
        self._send_to_node(Watch())
        return jsonify(ok=True)

    def shutdown(self) -> Response:
        self._send_to_node(PowerOff.of(json_body()))
        return jsonify(ok=True, shutting_down=True)

    def camera(self) -> Response:
        abort(400, "embody-mqtt has no camera")

    def mood(self) -> Response:
        fields = json_body()
        command = self._send(SetMood.of({"mood": fields.get("value"), **fields}))
        return jsonify(ok=True, mood=command.mood)

    def touch(self) -> Response:
        touch = Touch.of(json_body())
        # Here and not by way of the broker, which may be down.
        if self._keeper and self._keeper.dismiss(None):
            self._member.send(touch)
        else:
            self._send(touch)
        return jsonify(ok=True, zone=touch.zone)

    def sleep(self) -> Response:
        return jsonify(ok=True, sleep=self._send(SetSleep.of(json_body())).sleep)

    def show(self) -> Response:
        fields = json_body()
        hides = fields.get("action") == "hide"
        # A face takes down what it shows, and leaves another room's content alone.
        node = self._feed.staged_for(room) if hides and (room := self._room()) else None
        command = Show.of({"hide": hides, "node": node, **fields})
        stage.check(command)
        self._send(command)
        return jsonify(ok=True, showing=not command.hide)

    def say(self) -> Response:
        self._send(Say.of({"node": self._room(), **json_body()}))
        return jsonify(ok=True)

    def ask(self) -> Response:
        command = Ask.of({"node": self._room(), **json_body()})
        command = command.model_copy(update={"id": command.id or fresh_id()})
        self._asks.expect(command)
        try:
            self._send(command)
        except Exception:
            self._asks.forget(command)
            raise
        return jsonify(ok=True, id=command.id)

    def stop(self) -> Response:
        has_neighbours = wanted_node() or len(self._feed.rooms.abilities) > 1
        fields, snapshot = json_body(), self._feed.snapshot
        reports = list(self._member.roster.live.values())
        wanted = Stop.of({"node": self._room() if has_neighbours else None, **fields})
        command = self._send(aim(wanted, reports, fields.get("question")))
        cause = out_of_reach(command, reports, snapshot.state if snapshot else None)
        return jsonify(ok=True, out_of_reach=cause) if cause else jsonify(ok=True)

    def answer(self) -> Response:
        command = Answer.of(json_body())
        question = self._feed.snapshot.question if self._feed.snapshot else None
        if not question or question.id != command.id or not (question.answerable or DENY in question.choices):
            abort(400, "that question is not open here")
        approves = question.kind is QuestionKind.APPROVAL and (command.choice or "").lower() != DENY
        if approves and self._guard.access(request) is not Access.APPROVE:
            abort(401, "an approval needs the token; open the link that `embody run` prints")
        self._send(command)
        return jsonify(ok=True)

    def _tell(self, reply: Reply) -> None:
        rooms = self._feed.rooms
        self._feed.tell(reply, "reply", to=lambda viewer: rooms.follows(viewer.node, reply.node))

    def _room(self) -> str | None:
        """Where the answer to this face should be spoken."""
        rooms = self._feed.rooms
        return rooms.pick(wanted_node()) if rooms.can(wanted_node(), Ability.SPEAK) else None

    def _send(self, command: _Command, node: str | None = None) -> _Command:
        if not self._member.is_connected:
            abort(503, "the relay has no connection to the broker")
        payload = command.encode().encode()
        if len(payload) > min(command.max_bytes, limits.PACKET_BYTES - 1024):
            raise PayloadError("the command is too large for one message")
        self._rate.admit(command, monotonic())
        topic = topics.node_command(node, command.name) if node else topics.command(command.name)
        try:
            self._member.publish_confirmed(topic, payload)
        except BrokerError as error:
            abort(503, str(error))
        return command

    def _send_to_node(self, command: NodeCommand) -> str:
        rooms = self._feed.rooms
        node = rooms.pick(wanted_node())
        if node is None:
            wanted = wanted_node()
            abort(400, f"the node {wanted} is not connected" if wanted else "no node is connected")
        if not rooms.can(node, command.needs):
            abort(400, f"the node {node} does not offer {command.needs}")
        self._send(command, node)
        return node

    def _read_back(self, node: str, name: str, wanted: object) -> object:
        """What the device really has, which may not be what was asked for."""
        rooms = self._feed.wait_for_rooms(lambda now: now.controls(node)[name] == wanted, _READ_BACK_SECONDS)
        return rooms.controls(node)[name]
