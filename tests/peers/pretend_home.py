"""A stand-in for Home Assistant's WebSocket, for the faults that the real one does not show on demand."""

import json
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

TOKEN = "a-token-only-for-tests"
DRY_RUN, PROCESS = "conversation/agent/homeassistant/debug", "conversation/process"
LAMP = {"entity_id": "light.desk_lamp", "attributes": {"friendly_name": "Desk lamp"}}


class PretendHome:
    """`faults` maps a request's type to `ignore`, `drop`, `refuse`, `garble`, or a function to call first."""

    def __init__(self, port=0, **options):
        self.faults, self.requests, self.logins = {}, [], 0
        self._server = serve(self._serve, "127.0.0.1", port, **options)
        self.url = f"http://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def got(self, kind):
        return [each for each in list(self.requests) if each["type"] == kind]

    def _serve(self, connection):
        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "auth_required", "ha_version": "2026.12.2"}))
            token = json.loads(connection.recv())["access_token"]
            self.logins += 1
            connection.send(
                json.dumps({"type": "auth_ok" if token == TOKEN else "auth_invalid", "message": token})
            )
            for request in map(json.loads, connection):
                self.requests.append(request)
                fault = self.faults.get(request["type"])
                if callable(fault):
                    fault()
                if fault == "drop":
                    return
                if fault != "ignore":
                    result = None if fault == "garble" else self._result(request)
                    answer = {"id": request["id"], "success": fault != "refuse", "result": result}
                    connection.send(json.dumps(answer))

    def _result(self, request):
        if request["type"] == DRY_RUN:
            known = {"match": True, "intent": {"name": "HassTurnOn"}, "targets": {LAMP["entity_id"]: {}}}
            return {"results": [known if "lamp" in request["sentences"][0] else None]}
        return {
            PROCESS: {"response": {"response_type": "action_done", "speech": {"plain": {"speech": "Done"}}}},
            "get_config": {"state": "RUNNING"},
            "conversation/sentences/list": {"trigger_sentences": ["feed [the] {pet}", "ask it {question}"]},
            "get_states": [LAMP],
            "config/entity_registry/get_entries": {LAMP["entity_id"]: {"aliases": [None, "Old faithful"]}},
        }.get(request["type"], [])

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
