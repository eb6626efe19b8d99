"""What a face's Stop should be aimed at, and what it cannot reach."""

from collections.abc import Sequence

from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.report import OWN_PLATFORM, Report, place_of
from embody_mqtt.protocol.vocabulary import State

_BUSY = (State.THINKING, State.WORKING, State.WAITING, State.SPEAKING)


def aim(stop: Stop, reports: Sequence[Report], question: object = None) -> Stop:
    """`question` is the id on the card whose Stop was pressed. Every face shows it, whichever room asked."""
    for report in reports:
        if report.question and report.question.id == question and report.question_ask:
            return Stop(id=report.question_ask)
    # Only a stop for the whole house ends subagents, so it is sent once it would cut no room off.
    if not stop.id and not _served(reports) and any(OWN_PLATFORM in each.unasked for each in reports):
        return Stop()
    return stop


def out_of_reach(stop: Stop, reports: Sequence[Report], state: State | None) -> str | None:
    """Why the persona will still be busy after this stop, in words for a person."""
    if stop.id or state not in _BUSY:
        return None
    platforms = {platform for report in reports for platform in report.unasked}
    if elsewhere := sorted(platforms - {OWN_PLATFORM}):
        return f"The agent was asked in {place_of(elsewhere[0])}, so it can be stopped only there."
    served = _served(reports)
    if any(stop.node is None or node in (None, stop.node) for node in served):
        return None
    if served:
        room = next((each.room_name for each in reports if each.node == served[0] and each.room_name), None)
        return f"That is for another room ({room or served[0]}). Stop it there."
    if platforms:
        return None
    if any(each.is_agent and each.state is State.SPEAKING for each in reports):
        return "That answer has already ended."
    return "Another program began this, so it can be stopped only there."


def _served(reports: Sequence[Report]) -> list[str | None]:
    """The rooms that wait for an answer, listen or speak. None is an ask from no room."""
    asking = [ask.node for report in reports for ask in report.asks]
    return [*asking, *(each.node for each in reports if each.node and each.state)]
