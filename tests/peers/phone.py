"""Stands in for a companion app and its push service. Home Assistant's side is the real `mobile_app`."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from queue import SimpleQueue

from tests.peers.waiting import wait_until


class Phone:
    def __init__(self, ha, maker, push_url, pushes):
        self._ha, self._pushes = ha, pushes
        name = f"{maker} phone"
        app = {"app_id": "test", "app_name": "Test", "app_version": "1", "os_name": "Test", "os_version": "1"}
        device = {"device_id": name, "device_name": name, "manufacturer": maker, "model": "Phone"}
        push = {"app_data": {"push_token": "token", "push_url": push_url}, "supports_encryption": False}
        self._webhook = ha.rest("/api/mobile_app/registrations", app | device | push)["webhook_id"]
        self.device_id = wait_until(
            lambda: [each["id"] for each in ha.ws("config/device_registry/list") if each["name"] == name]
        )[0]
        wait_until(lambda: f"mobile_app_{maker.lower()}_phone" in ha.ws("get_services").get("notify", {}))

    def next(self):
        return self._pushes.get(timeout=20)

    def press(self, action):
        event = {"event_type": "mobile_app_notification_action", "event_data": {"action": action}}
        self._ha.rest(f"/api/webhook/{self._webhook}", {"type": "fire_event", "data": event})


@contextmanager
def phone(ha, maker):
    pushes = SimpleQueue()

    class PushService(BaseHTTPRequestHandler):
        def do_POST(self):
            pushes.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(201)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b"{}")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), PushService) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Phone(ha, maker, f"http://127.0.0.1:{server.server_port}/", pushes)
        finally:
            server.shutdown()
