"""A table or code that is not read out goes to the faces of its room, through real Mosquitto."""

from embody_mqtt.protocol.messages import Reply
from tests.peers.waiting import wait_until
from tests.test_relay_controls import events, node, serve

TABLE = "Room|Heat\n---|---\nHall|19\n"


def next_stage(frames):
    return next(data["show"] for _, data in frames if data.get("show"))


def test_a_rooms_faces_show_what_its_voice_leaves_out(mosquitto):
    hall = node(mosquitto, "hall", "speak")
    with serve(mosquitto) as face, hall, face.http.stream("GET", "/events?node=hall", timeout=10) as response:
        frames = events(response)
        wait_until(lambda: face.relay.feed.rooms.has_voice)

        def reply(**fields):
            face.spy.send("reply", Reply(**fields).encode())

        reply(id="typed", seq=1, text="| typed |", final=True, speak=False, node="hall")
        reply(id="other", seq=1, text="| other |", final=True, node="attic")
        for seq, piece in enumerate(["<think>\n| no |\n</think>Look:\n", *TABLE, "\nSo"], 1):
            reply(id="ours", seq=seq, text=piece, node="hall")
        shown = next_stage(frames)
        assert shown["content"] == TABLE.strip() and "<td>19</td>" in shown["html"]

        reply(id="ours", seq=99, text=" run:\n```sh\necho '<b>'\n```", final=True, node="hall")
        html = next_stage(frames)["html"]
        assert "<td>19</td>" in html and "<code>echo '&lt;b&gt;'\n</code>" in html

        face.spy.send("cmd/say", "Try:\n```\nls\n```")
        assert next_stage(frames)["html"] == "<pre><code>ls\n</code></pre>\n"
