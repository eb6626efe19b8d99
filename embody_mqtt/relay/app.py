"""The relay's routes."""

from importlib.resources import files
from pathlib import PurePosixPath

from flask import Flask, Response, abort, jsonify, request, send_from_directory
from werkzeug.exceptions import HTTPException

from embody_mqtt.config import Config
from embody_mqtt.relay.feed import MAX_STREAMS, Feed
from embody_mqtt.relay.guard import Guard

# The key under which the server puts its own request into the WSGI environment.
SERVER_REQUEST = "embody.request"

_FACE_FOLDER = str(files("embody_mqtt_face"))
_FACE_SUFFIXES = {".css", ".html", ".js", ".json", ".svg", ".woff2"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # The page's address may hold the token.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(config: Config, feed: Feed, guard: Guard, *, demo: bool) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def admit() -> None:
        guard.check_site(request)
        # The face's files are the same for everyone, and a script tag can send no token.
        if request.endpoint != "face":
            guard.check_token(request)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        return jsonify(ok=False, error=error.description), error.code or 500

    @app.get("/")
    @app.get("/<path:name>")
    def face(name: str = "index.html") -> Response:
        if PurePosixPath(name).suffix not in _FACE_SUFFIXES:
            abort(404)
        return send_from_directory(_FACE_FOLDER, name)

    @app.get("/state.json")
    def state() -> Response:
        return Response(feed.document, mimetype="application/json")

    @app.get("/config")
    def settings() -> Response:
        persona = {"name": config.persona.name, "wake_word": config.persona.wake_word}
        return jsonify(persona=persona, theme=config.face.theme, demo=demo, **config.palette())

    @app.get("/events")
    def events() -> Response:
        stream = feed.open(request.environ[SERVER_REQUEST])
        if stream is None:
            abort(503, f"the relay serves {MAX_STREAMS} streams at most; close a face, or poll /state.json")
        # The header stops nginx from holding frames back.
        response = Response(stream, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})
        response.call_on_close(lambda: feed.release(stream))
        return response

    return app
