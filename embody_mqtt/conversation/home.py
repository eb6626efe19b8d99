"""The step of the route that gives home commands to Home Assistant."""

from embody_mqtt.config import Config
from embody_mqtt.conversation.handler import Sentence


class HomeCommands:
    """One for a process. Without an address and a token it loads nothing, and passes everything on."""

    def __init__(self, config: Config) -> None:
        self._assist = None
        settings = config.home_assistant
        if settings.url and settings.token:
            from embody_mqtt.conversation.home_assist import Assist

            self._assist = Assist(settings.url, settings.token, config.persona.id, config.voice.language)

    def may_match(self, text: str) -> bool:
        """Whether the text reads as a command that changes something. For any thread; it asks nobody."""
        return bool(self._assist and self._assist.may_match(text))

    def take(self, sentence: Sentence) -> None:
        if self._assist:
            self._assist.take(sentence)
        else:
            sentence.pass_on()

    def close(self) -> None:
        if self._assist:
            self._assist.close()
