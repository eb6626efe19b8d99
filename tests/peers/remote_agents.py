"""Serves an agent on loopback, and joins it to a persona as its brain."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

import embody_mqtt
from embody_mqtt.brains.catalogue import open_brain
from tests.peers.members import config_for
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

KEY = "hunter2-hunter2"
PICTURE = {"name": "dot.png", "media_type": "image/png", "data": "AAEC"}


@contextmanager
def served(app):
    """Yields the address. Only a client with the key is let in."""

    async def guarded(scope, receive, send):
        given = dict(scope["headers"]).get(b"authorization", b"")
        if given == f"Bearer {KEY}".encode():
            await app(scope, receive, send)
            return
        await send({"type": "http.response.start", "status": 401})
        await send({"type": "http.response.body", "body": b"Unknown: " + given.removeprefix(b"Bearer ")})

    config = uvicorn.Config(guarded, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started, 30)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(10)


@contextmanager
def as_brain(broker, name, url, *, allow_approve=True, **settings):
    """Yields a spy."""
    trust = {"trust_anonymous_broker": True, "allow_approve": allow_approve}
    config = config_for(broker.url, brain={"base_url": url, "api_key": KEY, **settings}, agent=trust)
    with Spy(broker.port) as spy, embody_mqtt.Agent(open_brain(name, config), config=config):
        spy.wait_for_agent()
        yield spy


def question(spy, text):
    """Waits for the one with these words."""
    return wait_until(lambda: text in (shown := spy.question(30))["text"] and shown, 30)


def reply(spy, text, words):
    """Answers a question as a room does."""
    shown = question(spy, text)
    spy.ask(words, in_answer_to=shown["id"])
    return shown


def said(spy, ask):
    return "".join(piece["text"] for piece in spy.pieces(ask))
