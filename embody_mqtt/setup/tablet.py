"""Offers the face to tablets and phones, which opens a port to the network."""

import io
from contextlib import suppress
from urllib.parse import urlencode

import segno

from embody_mqtt.relay.guard import is_loopback
from embody_mqtt.relay.server import Server
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.dialogue import Dialogue


def offer_tablet(dialogue: Dialogue, file: ConfigFile) -> None:
    face = file.load().face
    if not face.enabled:
        dialogue.tell("The face is off, as face.enabled says.")
        return
    if is_loopback(face.host) or not face.serves_https:
        question = (
            f"Use a tablet or phone as a room? This opens port {face.port} to your network, behind a token."
        )
        if not dialogue.confirm(question, default=False):
            return
        host = "0.0.0.0" if is_loopback(face.host) else face.host
        file.set(face={"host": host, "https": True})
    elif not dialogue.confirm("Show the QR code for a tablet or phone?", default=False):
        return
    room = dialogue.ask("Which room is it in?", "kitchen")
    link = f"{Server(file.load()).link}&{urlencode({'room': room})}"
    dialogue.tell(
        "Open this on the tablet while `embody run` is running. Keep it private: it holds the token."
    )
    # A token may be longer than any code.
    with suppress(segno.DataOverflowError):
        segno.make_qr(link, error="L").terminal(drawing := io.StringIO(), compact=True, border=2)
        dialogue.draw(drawing.getvalue().rstrip("\n"))
    dialogue.draw(link)
    if not face.cert_file:
        dialogue.tell("The browser warns you at first, because this machine made its own certificate.")
