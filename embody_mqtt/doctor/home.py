"""Whether Home Assistant would take home commands."""

import asyncio
from collections.abc import Iterator

from pydantic import SecretStr

from embody_mqtt.doctor.findings import Finding, Setup, advice, failure, ok

_TOKEN_CURE = (
    "Make a long-lived token in Home Assistant, under your profile's Security, and set home_assistant.token."
)
_URL_CURE = "Set home_assistant.url to the address that you open Home Assistant at."


def probe(setup: Setup) -> Iterator[Finding]:
    settings = setup.config.home_assistant
    if not setup.config.route.home:
        yield ok("turned off by route.home")
    elif settings.url and settings.token:
        yield asyncio.run(_log_in(settings.url, settings.token))
    elif settings.url:
        yield failure("home_assistant.url is set, but there is no token", _TOKEN_CURE)
    elif settings.token:
        yield advice("there is a token for Home Assistant, but no address", _URL_CURE)
    else:
        yield ok("there is no home_assistant.url, so home commands go to the agent")


async def _log_in(url: str, token: SecretStr) -> Finding:
    from embody_mqtt.home_assistant.api import HomeAssistantError, TokenError, open_api

    try:
        async with open_api(url, token) as api:
            return ok(f"Home Assistant {api.version} takes the token")
    except TokenError as error:
        return failure(str(error), _TOKEN_CURE)
    except HomeAssistantError as error:
        return failure(str(error), f"Check that Home Assistant runs. {_URL_CURE}")
