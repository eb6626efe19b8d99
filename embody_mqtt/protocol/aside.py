"""The answer that the route gives by itself, with no agent."""

from embody_mqtt.protocol.messages import Reply


class AnyReply(Reply):
    """A piece on `reply`, from an agent or from the route."""

    # The route's own answer. It is one final piece, and a reply that is under way goes on after it.
    aside: bool = False
