"""What Wyoming does not carry, through Home Assistant's API: a satellite's area, and late speech."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from threading import Thread

from pydantic import SecretStr

from embody_mqtt.home_assistant.api import Api, HomeAssistantError, TokenError, open_api

log = logging.getLogger(__name__)

DOMAIN = "assist_satellite"
# An announcement would cut a conversation short, so it waits this long for a satellite that is in use.
BUSY_SECONDS = 120
_POLL_SECONDS = 1
_LOOK_UP_SECONDS = 10
# The call returns when the satellite has finished speaking.
_SPEECH_SECONDS = 600
# Bits of a satellite's `supported_features`.
_ANNOUNCES, _STARTS_CONVERSATIONS = 1, 2
# What an answer of the wrong shape raises.
_FAULTS = (HomeAssistantError, TimeoutError, LookupError, TypeError, AttributeError)


class HomeLink:
    """For any thread. Each job has a connection of its own, since jobs are rare."""

    def __init__(self, url: str, token: SecretStr) -> None:
        self._url, self._token = url, token
        self.is_refused = False
        self._floors: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="satellites", daemon=True)
        self._thread.start()

    def area_of(self, entity: str | None, device: str | None) -> Future[str | None]:
        """The area's name. The future fails with HomeAssistantError."""
        return asyncio.run_coroutine_threadsafe(self._area_of(entity, device), self._loop)

    def announce(self, is_meant: Callable[[str], bool], text: str, *, listens: bool) -> Future[bool]:
        """On the satellite whose entity id `is_meant`. True once it has been said."""
        return asyncio.run_coroutine_threadsafe(self._announce(is_meant, text, listens), self._loop)

    def close(self) -> None:
        async def finish() -> None:
            jobs = asyncio.all_tasks() - {asyncio.current_task()}
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
            self._loop.stop()

        asyncio.run_coroutine_threadsafe(finish(), self._loop)
        self._thread.join(timeout=2)

    @asynccontextmanager
    async def _open(self, seconds: float) -> AsyncIterator[Api]:
        if self.is_refused:
            raise TokenError("Home Assistant has refused home_assistant.token")
        try:
            async with asyncio.timeout(seconds), open_api(self._url, self._token) as api:
                yield api
        except TokenError:
            # Home Assistant bans an address that keeps trying.
            self.is_refused = True
            raise
        except HomeAssistantError:
            raise
        except _FAULTS as error:
            raise HomeAssistantError(
                f"Home Assistant gave no usable answer ({type(error).__name__})"
            ) from None

    async def _area_of(self, entity: str | None, device: str | None) -> str | None:
        async with self._open(_LOOK_UP_SECONDS) as api:
            entries, devices, areas = await asyncio.gather(
                api.ask("config/entity_registry/get_entries", entity_ids=[entity] if entity else []),
                api.ask("config/device_registry/list"),
                api.ask("config/area_registry/list"),
            )
            entry = entries.get(entity) or {}
            device = entry.get("device_id") or device
            # An entity's own area goes before its device's.
            area = entry.get("area_id") or next((d["area_id"] for d in devices if d["id"] == device), None)
            return next((str(each["name"]) for each in areas if each["area_id"] == area), None)

    async def _announce(self, is_meant: Callable[[str], bool], text: str, listens: bool) -> bool:
        try:
            async with self._open(BUSY_SECONDS + _SPEECH_SECONDS) as api:
                entity, _, features = await _find(api, is_meant)
                action, field = "announce", "message"
                if listens and features & _STARTS_CONVERSATIONS:
                    action, field = "start_conversation", "start_message"
                async with self._floors[entity]:
                    deadline = self._loop.time() + BUSY_SECONDS
                    while (await _find(api, is_meant))[1] != "idle":
                        if self._loop.time() > deadline:
                            raise HomeAssistantError(f"{entity} stays busy")
                        await asyncio.sleep(_POLL_SECONDS)
                    data = {"entity_id": entity, field: text}
                    await api.ask("call_service", domain=DOMAIN, service=action, service_data=data)
        except HomeAssistantError as error:
            log.warning("an announcement on a satellite failed: %s", error)
            return False
        return True


async def _find(api: Api, is_meant: Callable[[str], bool]) -> tuple[str, str, int]:
    """Its entity id, state and features. A call to one that is unavailable would succeed, and say nothing."""
    for each in await api.ask("get_states"):
        entity = each["entity_id"]
        if entity.startswith(f"{DOMAIN}.") and is_meant(entity):
            features = each["attributes"].get("supported_features", 0)
            if each["state"] == "unavailable":
                raise HomeAssistantError(f"{entity} is unavailable")
            if not features & _ANNOUNCES:
                raise HomeAssistantError(f"{entity} makes no announcements")
            return entity, each["state"], features
    raise HomeAssistantError("Home Assistant does not have that satellite")
