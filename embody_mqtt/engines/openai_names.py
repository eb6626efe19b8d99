"""OpenAI ends its models and voices; other servers with its API go on answering to their names."""

import logging
from urllib.parse import urlsplit

from embody_mqtt.config.defaults import ends_at_openai, required_default

log = logging.getLogger(__name__)

OPENAI_URL = "https://api.openai.com/v1"


def is_openai(base_url: str | None) -> bool:
    return not base_url or (urlsplit(base_url).hostname or "").endswith(".openai.com")


def lasting(kind: str, name: str | None) -> str:
    """The name, or the default in place of one that OpenAI ends."""
    default = required_default(kind, "openai")
    if name and ends_at_openai(name):
        log.warning("OpenAI ends %s, so %s takes its place", name, default)
        return default
    return name or default
