"""What a room says when a timer rings."""

from embody_mqtt.conversation.lines import line
from embody_mqtt.protocol.timers import Timer


def telling(timer: Timer, language: str) -> str:
    subject = "text" if timer.text else f"named_{timer.kind}" if timer.name else timer.kind
    key = f"{'missed' if timer.missed else 'ring'}_{subject}"
    return line(language, key, name=timer.name, text=timer.text)
