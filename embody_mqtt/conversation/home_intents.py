"""Which of the sentences that Home Assistant recognises are its to carry out. No I/O."""

from collections.abc import Collection, Mapping
from typing import Any

# These change nothing, so the agent may still have one that Home Assistant cannot answer.
_QUESTIONS = ("HassGet", "HassClimateGet")
# The kind of device that an intent needs, by the start of its name, where the sentence names none.
_DOMAINS = {
    "HassBroadcast": "assist_satellite",
    "HassClimate": "climate",
    "HassLawnMower": "lawn_mower",
    "HassMedia": "media_player",
    "HassSetVolume": "media_player",
    "HassShoppingList": "todo",
    "HassVacuum": "vacuum",
}
_TARGET_SLOTS = {"name", "area", "floor", "domain", "device_class"}
# What marks a sentence of our blueprint, which would only bring it back to the agent.
FOR_THE_AGENT = "{question}"


def is_question(intent: str) -> bool:
    return intent.startswith(_QUESTIONS)


def is_ours(intent: str) -> bool:
    """The persona keeps its own timers, and answers "hello" and "who made you" in its own character."""
    return intent.startswith("Hass") and ("Timer" in intent or intent in ("HassRespond", "HassNevermind"))


def domain_of(intent: str) -> str | None:
    return next((domain for start, domain in _DOMAINS.items() if intent.startswith(start)), None)


def intent_in(reading: Mapping[str, Any]) -> str:
    """Empty for an automation's own sentence."""
    return str(reading.get("intent", {}).get("name", ""))


def is_for_the_home(reading: Mapping[str, Any], domains: Collection[str]) -> bool:
    """`reading` is Home Assistant's dry run, and `domains` are the kinds of device that the house has."""
    if not reading.get("match"):
        return False
    if reading.get("source") in ("trigger", "custom"):
        return FOR_THE_AGENT not in reading.get("sentence_template", "")
    intent = intent_in(reading)
    if is_ours(intent):
        return False
    if is_question(intent):
        return True
    targets = {entity.partition(".")[0] for entity in reading.get("targets", ())}
    has_target = bool(_TARGET_SLOTS & reading.get("slots", {}).keys())
    if not (needed := domain_of(intent)):
        return bool(targets) or not has_target
    # A vacuum is sent to an area, and need not be in it.
    return needed in (targets if has_target and needed != "vacuum" else domains)
