"""An administrator's login to Home Assistant, one request at a time."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx
from pydantic import SecretStr

from embody_mqtt.config import Config
from embody_mqtt.config.home_assistant import HomeAssistant
from embody_mqtt.home_assistant.api import Api, HomeAssistantError, TokenError, open_api
from embody_mqtt.install.steps import InstallError

# Adding the first Wyoming service can make Home Assistant install a library.
_ANSWER_SECONDS = 120
_POLL_SECONDS = 0.2
_EXAMPLE = "such as http://homeassistant.local:8123"
_NEW_TOKEN = "make a long-lived token under Security in an administrator's profile, and give it with --token"


class Login(NamedTuple):
    url: str
    token: SecretStr


class RefusedError(InstallError):
    def __init__(self, request: str, code: str, reason: str) -> None:
        super().__init__(f"Home Assistant refused {request}: {reason}")
        self.code = code


def base_url(given: str) -> str:
    """People paste the address of the page that they have open."""
    try:
        parts = urlsplit(HomeAssistant(url=given.strip()).url or "")
        if not parts.hostname or parts.port == 0 or "@" in parts.netloc or " " in parts.netloc:
            raise ValueError
    except ValueError:
        raise InstallError(f"--url: write an address with no login in it, {_EXAMPLE}") from None
    return f"{parts.scheme}://{parts.netloc.lower()}"


def choose_login(config: Config, url: str, token: str | None, ask: Callable[[], str]) -> Login:
    """A token that is kept for one address is never sent to another."""
    url = base_url(url)
    stored = (config.home_assistant, HomeAssistant())
    known = [each.token for each in stored if each.token and (not each.url or base_url(each.url) == url)]
    text = (token or (known[0].get_secret_value() if known else ask())).strip()
    if not text:
        raise InstallError(f"there is no token for {url}; {_NEW_TOKEN} or in HASS_TOKEN")
    return Login(url, SecretStr(text))


class Admin:
    def __init__(self, login: Login, runner: asyncio.Runner, api: Api, http: httpx.Client) -> None:
        self.login, self._runner, self._api, self._http = login, runner, api, http

    def ask(self, kind: str, /, **fields: object) -> Any:
        async def exchange() -> dict[str, Any]:
            async with asyncio.timeout(_ANSWER_SECONDS):
                return await (await self._api.send(kind, **fields))

        try:
            answer = self._runner.run(exchange())
        except TimeoutError:
            raise InstallError(f"Home Assistant gave no answer to {kind} in {_ANSWER_SECONDS} s") from None
        if not answer:
            raise InstallError("the connection to Home Assistant was lost; repeat the command")
        if not answer["success"]:
            raise RefusedError(kind, answer["error"]["code"], answer["error"]["message"])
        return answer["result"]

    def entries(self, method: str, path: str, body: dict[str, object] | None = None) -> Any:
        """Integrations are added and removed only through REST."""
        try:
            response = self._http.request(method, f"/api/config/config_entries/{path}", json=body)
        except httpx.HTTPError as error:
            raise InstallError(f"Home Assistant did not answer ({type(error).__name__})") from None
        if not response.is_success:
            status = response.status_code
            raise InstallError(f"Home Assistant answers {path} with HTTP status {status}; its log says why")
        return response.json()

    def entities(self, platform: str) -> dict[str, str]:
        """The ids of an integration's enabled entities, by unique id."""
        return {
            each["unique_id"]: each["entity_id"]
            for each in self.ask("config/entity_registry/list")
            if each["platform"] == platform and not each["disabled_by"]
        }

    def has(self, integration: str) -> bool:
        return integration in self.ask("get_config")["components"]


def comes_true(condition: Callable[[], object], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(_POLL_SECONDS)
    return True


@contextmanager
def open_admin(login: Login) -> Iterator[Admin]:
    with asyncio.Runner() as runner:
        opened = AsyncExitStack()
        try:
            api = runner.run(_log_in(opened, login))
            headers = {"Authorization": f"Bearer {login.token.get_secret_value()}"}
            # A proxy from the environment must not see the token. A transport of our own rules that out.
            with httpx.Client(
                base_url=login.url, headers=headers, timeout=_ANSWER_SECONDS, transport=httpx.HTTPTransport()
            ) as http:
                admin = Admin(login, runner, api, http)
                if not admin.ask("auth/current_user")["is_admin"]:
                    raise InstallError(f"the token is not an administrator's; {_NEW_TOKEN}")
                if admin.ask("get_config")["state"] != "RUNNING":
                    raise InstallError("Home Assistant is starting or stopping; try again when it runs")
                yield admin
        finally:
            runner.run(opened.aclose())


async def _log_in(opened: AsyncExitStack, login: Login) -> Api:
    try:
        return await opened.enter_async_context(open_api(*login))
    except TokenError:
        raise InstallError(f"{login.url} refuses the token; {_NEW_TOKEN}") from None
    except HomeAssistantError as error:
        raise InstallError(str(error).replace("home_assistant.url", login.url)) from None
