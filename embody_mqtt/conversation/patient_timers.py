"""Tells a room which sentences about timers must wait until their speaker has finished."""

from embody_mqtt.conversation.everyday.matcher import MOST_CHARACTERS
from embody_mqtt.conversation.everyday.timers import TimerCommands

# These change nothing, or end a ringing that nobody wants to hear for longer.
_AT_ONCE = ("status", "stop")


class PatientTimerCommands(TimerCommands):
    def may_match(self, text: str) -> bool:
        """Whether the text sets or changes a timer, so that "…and a half" may still follow."""
        reader, is_reply = self._reader, bool(self._questions)
        if len(text) > MOST_CHARACTERS or (reader.lacks_a_cue(text) and not is_reply):
            return False
        if not (reader.is_quick or reader.library.is_loaded):
            return True
        actions = (request.action for request, _ in reader.readings(text, is_reply=is_reply))
        return next((each for each in actions if is_reply or each != "reply"), "status") not in _AT_ONCE
