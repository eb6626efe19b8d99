"""The routes of the history, and the rule that an ask which is sent again does not run again."""

from http import HTTPStatus

from flask import Blueprint, Response, abort, g, jsonify, request

from embody_mqtt.conversation.history.recorder import Recorder
from embody_mqtt.conversation.history.turn import VERSION
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.relay.askers import Askers
from embody_mqtt.relay.controls import json_body, wanted_node
from embody_mqtt.relay.turns import TurnFeed


def history_routes(recorder: Recorder, turns: TurnFeed, askers: Askers) -> Blueprint:
    routes = Blueprint("history", __name__)

    @routes.get("/history.json")
    def history() -> Response:
        return jsonify(version=VERSION, limit=recorder.limit, turns=turns.all())

    @routes.post("/control/history")
    def clear() -> Response:
        if json_body().get("action") != "clear":
            abort(400, 'give "action": "clear"')
        try:
            recorder.clear()
        except ConfigError as error:
            abort(503, f"the history was not cleared: {error}")
        return jsonify(ok=True, cleared=True)

    @routes.before_app_request
    def skip_repeat() -> Response | None:
        if request.endpoint != "control.ask":
            return None
        ask = g.ask = Ask.of(json_body())
        if not ask.id or not recorder.has_seen(ask.id):
            askers.add(ask.id, wanted_node())
            return None
        g.ask = None
        if turn := recorder.find(ask.id):
            turns.tell(turn)
        return jsonify(ok=True, id=ask.id, repeated=True)

    @routes.after_app_request
    def note_sent(response: Response) -> Response:
        if (ask := g.get("ask")) and response.status_code == HTTPStatus.OK:
            sent = ask.model_copy(update={"id": response.get_json()["id"]})
            askers.add(sent.id, wanted_node())
            recorder.note_sent(sent)
        return response

    return routes
