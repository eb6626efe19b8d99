"""Errors that a user can cure. Each message is one line that names the cause, and holds no secret."""


class EmbodyError(Exception):
    """The base of every error that this package raises on purpose."""


class ConfigError(EmbodyError):
    """A configuration file or variable cannot be used."""


class PayloadError(EmbodyError):
    """A message breaks the contract or one of its limits."""


class BrokerError(EmbodyError):
    """The broker cannot be reached or started, or it refused us."""


class AskError(EmbodyError):
    """An ask got no answer."""


class AudioError(EmbodyError):
    """A sound device is missing, or cannot be used."""


class EngineError(EmbodyError):
    """A speech engine, in either direction, is not installed, refused a request or failed."""


class BrainError(EmbodyError):
    """A brain cannot answer."""
