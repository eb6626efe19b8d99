"""What was asked and answered, as the bus carried it."""

from embody_mqtt.conversation.history.file import clear_history, history_path, read_history
from embody_mqtt.conversation.history.turn import Turn, TurnState

__all__ = ["Turn", "TurnState", "clear_history", "history_path", "read_history"]
