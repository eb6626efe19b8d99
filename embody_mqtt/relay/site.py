"""What needs no persona: the face's files, and the guard and headers around every route."""

import errno
from pathlib import PurePosixPath

from flask import Flask, Response, abort, jsonify, request, send_from_directory
from werkzeug.exceptions import ClientDisconnected, HTTPException, RequestEntityTooLarge

from embody_mqtt.characters.rules import FACE_FOLDER
from embody_mqtt.config.face import Face
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.relay.connection import seat_as
from embody_mqtt.relay.guard import Access, Guard
from embody_mqtt.relay.seats import Kind

_FACE_SUFFIXES = {".css", ".html", ".js", ".json", ".svg", ".woff2"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors "
)
# The face's files are the same for everyone, and a script tag can send no token. A character's address
# holds a key of its own.
_WITHOUT_TOKEN = {"face", "wardrobe.own_theme", "wardrobe.file"}
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # The page's address may hold the token.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_page_file(path: str) -> bool:
    """JSON is left out, since `/state.json` is no file."""
    return path == "/" or PurePosixPath(path).suffix in _FACE_SUFFIXES - {".json"}


def create_site(settings: Face, guard: Guard) -> Flask:
    policy = _POLICY + (" ".join(settings.frame_ancestors) or "'none'")
    app = Flask(__name__, static_folder=None)
    # Werkzeug cuts a chunked body off here without a word. One byte more shows that it did.
    app.config["MAX_CONTENT_LENGTH"] = limits.PACKET_BYTES + 1

    @app.before_request
    def admit() -> None:
        guard.check_site(request)
        seat_as(Kind.OWNER if guard.access(request) >= Access.CONTROL else Kind.GUEST, request.environ)
        if request.endpoint not in _WITHOUT_TOKEN:
            guard.check_access(request)
        if request.method == "POST" and len(request.get_data()) > limits.PACKET_BYTES:
            raise RequestEntityTooLarge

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

    @app.errorhandler(ClientDisconnected)
    def refuse_broken(_: ClientDisconnected) -> tuple[Response, int]:
        return jsonify(ok=False, error="the body is cut short, or its chunks are malformed"), 400

    @app.errorhandler(PayloadError)
    def refuse_payload(error: PayloadError) -> tuple[Response, int]:
        return jsonify(ok=False, error=str(error)), 400

    @app.errorhandler(OSError)
    def refuse_for_now(error: OSError) -> tuple[Response, int]:
        """Flask would log a traceback for every request."""
        if error.errno not in (errno.EMFILE, errno.ENFILE):
            raise error
        return jsonify(ok=False, error="the relay has too many open files; try again"), 503

    @app.get("/")
    @app.get("/<path:name>")
    def face(name: str = "index.html") -> Response:
        if PurePosixPath(name).suffix not in _FACE_SUFFIXES:
            abort(404)
        return send_from_directory(FACE_FOLDER, name)

    return app
