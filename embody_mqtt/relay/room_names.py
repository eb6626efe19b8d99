"""Turns a room's name, as someone typed it, into a node's id."""

import re
import unicodedata
from hashlib import sha256

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.vocabulary import ALL_NODES
from embody_mqtt.protocol.wire import one_line

# With a hyphen and the hash, this fits an id.
_SLUG_CHARACTERS = 55


def room_name(typed: str) -> str:
    """Raises PayloadError."""
    if len(typed.strip()) > limits.LABEL_CHARACTERS:
        raise PayloadError(f"a room's name may have {limits.LABEL_CHARACTERS} characters at most")
    if not (name := one_line(typed, limits.LABEL_CHARACTERS).strip()):
        raise PayloadError("the room needs a name, as in ?room=kitchen")
    return name


def room_id(name: str) -> str:
    """`Living Room` is `living-room`. Where Latin letters cannot spell the name, a hash keeps it apart."""
    folded = unicodedata.normalize("NFKD", name.casefold())
    plain = re.sub("['\u2019\u0300-\u036f]", "", folded).lower()
    slug = re.sub(r"[^a-z0-9_]+", "-", plain).strip("-")
    if slug not in ("", ALL_NODES) and plain.isascii() and len(slug) <= limits.LABEL_CHARACTERS:
        return slug
    return f"{slug[:_SLUG_CHARACTERS] or 'room'}-{sha256(folded.encode()).hexdigest()[:8]}"
