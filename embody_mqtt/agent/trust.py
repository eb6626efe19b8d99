"""What bodies may do to this agent. An ask reaches something that has a shell.

`admits_strangers` says whether the broker takes a client with no login, and is None while that is unknown.
Without it, a function judges the configuration alone.
"""

from embody_mqtt.config import Config


def _has_login(config: Config) -> bool:
    """The embedded broker takes any login, so one for it proves nothing."""
    return bool(config.mqtt.endpoint.username or config.mqtt.cert_file) and not config.mqtt.embedded


def relies_on_login(config: Config) -> bool:
    agent = config.agent
    return (
        _has_login(config) and not agent.trust_anonymous_broker and (agent.allow_ask or agent.allow_approve)
    )


def why_login_is_void(config: Config, admits_strangers: bool | None) -> str | None:
    """A broker that takes a client with no login takes any made-up one too."""
    if admits_strangers is False or not relies_on_login(config):
        return None
    if admits_strangers:
        return (
            "the broker lets in clients with no login; "
            "turn its anonymous access off, or set agent.trust_anonymous_broker"
        )
    return (
        "the broker has not shown that it refuses clients with no login; "
        "see its log, or set agent.trust_anonymous_broker"
    )


def why_no_asks(config: Config, admits_strangers: bool | None = False) -> str | None:
    if not config.agent.allow_ask:
        return "the agent takes no asks; set agent.allow_ask on its machine"
    if not (config.mqtt.embedded or _has_login(config) or config.agent.trust_anonymous_broker):
        return (
            "the agent takes no asks without a broker login; give it one, or set agent.trust_anonymous_broker"
        )
    cause = why_login_is_void(config, admits_strangers)
    return cause and f"the agent takes no asks, because {cause}"


def may_approve(config: Config, admits_strangers: bool | None = False) -> bool:
    is_guarded = _has_login(config) and admits_strangers is False
    return config.agent.allow_approve and (is_guarded or config.agent.trust_anonymous_broker)
