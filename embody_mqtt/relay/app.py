"""The relay's routes."""

from pathlib import PurePosixPath

from flask import Flask, Response, abort, jsonify, request, send_from_directory
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from embody_mqtt.director.presence import Presence
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.relay.controls import Controls
from embody_mqtt.relay.feed import MAX_STREAMS, Feed, Viewer
from embody_mqtt.relay.guard import Access, Guard
from embody_mqtt.relay.themes import FACE_FOLDER, read_own_theme, theme_name

# The key under which the server puts its own request into the WSGI environment.
SERVER_REQUEST = "embody.request"

_FACE_SUFFIXES = {".css", ".html", ".js", ".json", ".svg", ".woff2"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors "
)
_OWN_THEME = "own-theme.json"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # The page's address may hold the token.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(presence: Presence, feed: Feed, guard: Guard, *, demo: bool) -> Flask:
    config = presence.config
    theme, own_theme = theme_name(config.face), read_own_theme(config.face)
    policy = _POLICY + (" ".join(config.face.frame_ancestors) or "'none'")
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = limits.PACKET_BYTES
    app.register_blueprint(Controls(presence, feed, guard).blueprint())

    @app.before_request
    def admit() -> None:
        guard.check_site(request)
        # The face's files are the same for everyone, and a script tag can send no token.
        if request.endpoint != "face":
            guard.check_access(request)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = policy
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        return jsonify(ok=False, error=error.description), error.code or 500

    @app.errorhandler(RequestEntityTooLarge)
    def refuse_size(_: RequestEntityTooLarge) -> tuple[Response, int]:
        return jsonify(ok=False, error=f"the body is larger than {limits.PACKET_BYTES} bytes"), 400

    @app.errorhandler(PayloadError)
    def refuse_payload(error: PayloadError) -> tuple[Response, int]:
        return jsonify(ok=False, error=str(error)), 400

    @app.get("/")
    @app.get("/<path:name>")
    def face(name: str = "index.html") -> Response:
        if own_theme and name == _OWN_THEME:
            return Response(own_theme, mimetype="application/json")
        if PurePosixPath(name).suffix not in _FACE_SUFFIXES:
            abort(404)
        return send_from_directory(FACE_FOLDER, name)

    @app.get("/state.json")
    def state() -> Response:
        return Response(feed.document, mimetype="application/json")

    @app.get("/config")
    def settings() -> Response:
        persona = {"name": config.persona.name, "wake_word": config.persona.wake_word}
        access = guard.access(request)
        return jsonify(
            persona=persona,
            theme=theme,
            theme_url=_OWN_THEME if own_theme else None,
            demo=demo,
            captions=config.face.captions,
            view_only=access is Access.VIEW,
            may_approve=access is Access.APPROVE,
            **config.palette(),
        )

    @app.get("/events")
    def events() -> Response:
        viewer = Viewer(request.args.get("node"), request.args.get("speak") == "1")
        stream = feed.open(request.environ[SERVER_REQUEST], viewer)
        if stream is None:
            abort(503, f"the relay serves {MAX_STREAMS} streams at most; close a face, or poll /state.json")
        # The header stops nginx from holding frames back.
        response = Response(stream, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})
        response.call_on_close(lambda: feed.release(stream))
        return response

    return app
