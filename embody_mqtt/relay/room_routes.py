"""The `/room/*` routes, by which a tab that is a room sends its sound and tells of its devices."""

from typing import Annotated

from flask import Blueprint, Response, abort, jsonify, request
from pydantic import Field

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.wire import Message, Text, one_line
from embody_mqtt.relay.tabs import Tabs

_COUNT_DIGITS = 16


class _Status(Message):
    # Why the device cannot be used, or None if it can.
    microphone: Text | None
    speaker: Text | None
    cancels_echo: bool = False


class _Played(Message):
    at: Annotated[float, Field(ge=0)]


def _problem(text: str | None) -> str | None:
    """It goes into the log, so it is one printable line."""
    return (
        None if text is None else one_line(text, limits.QUESTION_LINE_CHARACTERS) or "the tab gave no reason"
    )


def room_routes(tabs: Tabs) -> Blueprint:
    routes = Blueprint("room", __name__, url_prefix="/room")

    @routes.post("/status")
    def status() -> Response:
        told = _Status.parse(request.get_data())
        with tabs.held_by(request.args.get("session", "")) as (room, _):
            room.report(_problem(told.microphone), _problem(told.speaker), cancels_echo=told.cancels_echo)
        return Response(status=204)

    @routes.post("/audio")
    def audio() -> Response | tuple[Response, int]:
        pcm, at = request.get_data(), request.args.get("at", "")
        if len(pcm) > limits.AUDIO_POST_BYTES:
            # Not `abort`, whose 413 the site turns into its own refusal of any large body.
            cause = f"the audio has {len(pcm)} bytes; one request may hold {limits.AUDIO_POST_BYTES}"
            return jsonify(ok=False, error=cause), 413
        if not pcm or len(pcm) % 2:
            abort(400, "the audio must be whole 16-bit samples: little-endian, mono, at 16 kHz")
        if not at.isdecimal() or len(at) > _COUNT_DIGITS:
            abort(400, '"at" must be the number of samples that were captured before these')
        with tabs.held_by(request.args.get("session", "")) as (room, session):
            session.admit(len(pcm) // 2)
            room.microphone.receive(int(at), pcm)
        return Response(status=204)

    @routes.post("/played")
    def played() -> Response:
        told = _Played.parse(request.get_data())
        with tabs.held_by(request.args.get("session", "")) as (room, _):
            room.speaker.hear(round(told.at))
        return Response(status=204)

    return routes
