"""A plain MQTT client that shares no code with the product: what any subscriber would see."""

import json
import secrets
import threading
import time
from itertools import groupby

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.peers.waiting import wait_until


class Spy:
    def __init__(self, port, prefix="embody/assistant/", login=None):
        self.port, self.prefix, self.login = port, prefix, login
        self.messages = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2)
        if login:
            self.client.username_pw_set(*login)
        self.client.reconnect_delay_set(0.05, 0.2)
        self.client.on_connect = lambda client, *_: client.subscribe(prefix + "#")
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _, __, message: self.messages.append(
            (message.topic.removeprefix(prefix), message.payload.decode(errors="replace"))
        )
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(10)

    def send(self, topic, payload, retain=False):
        if isinstance(payload, dict):
            payload = json.dumps(payload)
        self.client.publish(self.prefix + topic, payload, qos=1, retain=retain).wait_for_publish(10)

    def all(self, topic):
        return [payload for heard, payload in list(self.messages) if heard == topic]

    def json(self, topic):
        return [json.loads(payload) for payload in self.all(topic) if payload]

    def changes(self, topic):
        return [payload for payload, _ in groupby(self.all(topic))]

    def latest(self, topic):
        return next(reversed(self.all(topic)), None)

    def wait(self, topic, payload, timeout=10):
        """Until the topic's newest payload is this one."""
        wait_until(
            lambda: self.latest(topic) == payload,
            timeout,
            lambda: f"{topic} is not {payload!r}; it was {self.changes(topic)}",
        )

    def wait_json(self, topic, timeout=10, **fields):
        """Until any payload on the topic has had these fields; returns it."""
        return wait_until(
            lambda: next((each for each in self.json(topic) if fields.items() <= each.items()), None),
            timeout,
            lambda: f"no {fields} on {topic}; it had {self.all(topic)}",
        )

    def ask(self, text, **fields):
        """Returns the ask's id."""
        ask_id = fields.setdefault("id", secrets.token_hex(4))
        self.send("cmd/ask", {"text": text, **fields})
        return ask_id

    def pieces(self, ask_id):
        return [piece for piece in self.json("reply") if piece["id"] == ask_id]

    def answer(self, ask_id, timeout=90):
        """The final piece, with the whole text. Checks the stream's order on the way."""
        final = self.wait_json("reply", timeout, id=ask_id, final=True)
        pieces = self.pieces(ask_id)
        numbers = [piece["seq"] for piece in pieces]
        assert numbers == sorted(set(numbers)) and pieces[-1] == final, pieces
        return final | {"text": "".join(piece["text"] for piece in pieces)}

    def question(self, timeout=90):
        """Until the snapshot has one."""
        return wait_until(lambda: json.loads(self.latest("snapshot") or "{}").get("question"), timeout)

    def wait_for_agent(self, timeout=120):
        """Until a ready one takes asks."""
        wait_until(
            lambda: any(each["ready"] and "ask" in each["abilities"] for each in self.members().values()),
            timeout,
            lambda: f"the members are {self.members()}",
        )

    def members(self):
        """The reports that have not been cleared, by member id."""
        newest = {topic: payload for topic, payload in list(self.messages) if topic.startswith("members/")}
        return {topic.split("/")[1]: json.loads(payload) for topic, payload in newest.items() if payload}

    def retained(self):
        """What a newcomer would be given."""
        with Spy(self.port, self.prefix, self.login) as newcomer:
            time.sleep(0.3)
            return dict(newcomer.messages)

    def forget(self):
        self.messages = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
