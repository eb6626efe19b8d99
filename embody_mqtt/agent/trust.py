"""What bodies may do to this agent. An ask reaches something that has a shell."""

from embody_mqtt.config import Config


def _has_login(config: Config) -> bool:
    return bool(config.mqtt.endpoint.username or config.mqtt.cert_file or config.agent.trust_anonymous_broker)


def why_no_asks(config: Config) -> str | None:
    if not config.agent.allow_ask:
        return "the agent takes no asks; set agent.allow_ask on its machine"
    if not config.mqtt.embedded and not _has_login(config):
        return (
            "the agent takes no asks without a broker login; give it one, or set agent.trust_anonymous_broker"
        )
    return None


def may_approve(config: Config) -> bool:
    """The embedded broker takes any login, so one for it proves nothing."""
    is_guarded = _has_login(config) and not config.mqtt.embedded
    return config.agent.allow_approve and (is_guarded or config.agent.trust_anonymous_broker)
