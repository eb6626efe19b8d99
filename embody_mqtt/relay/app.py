"""The routes that tell of the persona, or drive it."""

from flask import Flask, Response, abort, jsonify, request

from embody_mqtt.member import Member
from embody_mqtt.node.timer_watch import TimerSource
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.relay.connection import SERVER_REQUEST, seat_as
from embody_mqtt.relay.controls import Controls
from embody_mqtt.relay.feed import Feed, Viewer
from embody_mqtt.relay.guard import Access, Guard
from embody_mqtt.relay.room_routes import room_routes
from embody_mqtt.relay.seats import Kind
from embody_mqtt.relay.server import MAX_STREAMS
from embody_mqtt.relay.site import create_site
from embody_mqtt.relay.tabs import Tabs
from embody_mqtt.relay.wardrobe import Wardrobe


def create_app(
    member: Member, feed: Feed, guard: Guard, tabs: Tabs, *, demo: bool, keeper: TimerSource | None = None
) -> Flask:
    config = member.config
    wardrobe = Wardrobe(config, guard)
    app = create_site(config.face, guard)
    app.register_blueprint(Controls(member, feed, guard, keeper).blueprint())
    app.register_blueprint(room_routes(tabs))
    app.register_blueprint(wardrobe.blueprint())

    @app.get("/state.json")
    def state() -> Response:
        return Response(feed.document, mimetype="application/json")

    @app.get("/config")
    def settings() -> Response:
        persona = {"name": config.persona.name, "wake_word": config.persona.wake_word}
        access = guard.access(request)
        return jsonify(
            persona=persona,
            **wardrobe.settings(),
            demo=demo,
            captions=config.face.captions,
            view_only=access is Access.VIEW,
            may_approve=access is Access.APPROVE,
            rooms={"why_not": tabs.why_not(view_only=access is Access.VIEW)},
            **config.palette(),
        )

    @app.get("/events")
    def events() -> Response:
        view_only = guard.access(request) < Access.CONTROL
        speaks = request.args.get("speak") == "1" and not view_only
        viewer = Viewer(request.args.get("node"), speaks, view_only)
        stream = feed.open(request.environ[SERVER_REQUEST], viewer)
        if stream is None:
            abort(503, f"the relay serves {MAX_STREAMS} streams at most; close a face, or poll /state.json")
        seat_as(Kind.STREAM, request.environ)
        # The header stops nginx from holding frames back.
        response = Response(stream, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})
        response.call_on_close(lambda: feed.release(stream))
        if (room := request.args.get("room")) is not None and request.method == "GET":
            response.call_on_close(lambda: tabs.leave(stream))
            tab, resume = request.args.get("tab") or fresh_id(), request.args.get("resume") == "1"
            tabs.join(stream, room, tab, resume=resume, view_only=view_only)
        return response

    return app
