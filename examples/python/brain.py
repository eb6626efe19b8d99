"""A brain in five lines. Start `embody run`, then this, then `embody ask hello`."""

import embody_mqtt


def backwards(text):
    return " ".join(reversed(text.split()))


embody_mqtt.serve(backwards)
