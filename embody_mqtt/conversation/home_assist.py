"""Gives sentences to Home Assistant's own matcher, on a thread of its own.

A sentence is first tried in a dry run, which is safe to give up on, so the agent never waits long. Only then
is it sent to be carried out, once, and from there on the agent never gets it.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.home_intents import intent_in, is_for_the_home, is_question
from embody_mqtt.conversation.lines import line
from embody_mqtt.home_assistant.api import Api, HomeAssistantError, TokenError, open_api, result_of
from embody_mqtt.home_assistant.entities import device_identifier

if TYPE_CHECKING:
    from embody_mqtt.conversation.home_names import CommandGuess

log = logging.getLogger(__name__)

# How long the dry run may take: for what reads as a home command, and for all else.
COMMAND_SECONDS = 2.0
OTHER_SECONDS = 0.3
CONFIRM_SECONDS = 10.0
RETRY_SECONDS = 3.0
_SURVEY_SECONDS = 30
_SURVEY_EVERY = 300
# Home Assistant's matcher takes long over a long text, and no command is one.
_MOST_CHARACTERS = 500
_DRY_RUN = "conversation/agent/homeassistant/debug"
# Never the user's default agent, which may be a language model.
_MATCHER = "conversation.home_assistant"


class Assist:
    def __init__(self, url: str, token: SecretStr, persona: str, language: str) -> None:
        self._url, self._token, self._persona = url, token, persona
        self._language = language.replace("_", "-")
        self._api: Api | None = None
        self._guess: CommandGuess | None = None
        self._devices: dict[str, str] = {}
        # When each unanswered dry run was sent.
        self._unanswered: dict[asyncio.Future[dict[str, Any]], float] = {}
        # Commands are carried out in the order in which they were said.
        self._turn = asyncio.Lock()
        self._has_tried, self._house_changed = asyncio.Event(), asyncio.Event()
        self._handling: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        self._connecting = self._loop.create_task(self._stay_connected())
        Thread(target=self._loop.run_forever, name="home", daemon=True).start()

    def may_match(self, text: str) -> bool:
        return bool(self._api and self._guess and self._guess.matches(text))

    def take(self, sentence: Sentence) -> None:
        if len(sentence.text) > _MOST_CHARACTERS or (self._has_tried.is_set() and not self._api):
            sentence.pass_on()
        else:
            self._loop.call_soon_threadsafe(self._begin, sentence)

    def close(self) -> None:
        async def finish() -> None:
            # Python 3.11's `wait_for` loses a cancellation that comes just as its own wait ends.
            while self._connecting.cancel():
                await asyncio.wait({self._connecting}, timeout=0.1)
            await asyncio.wait({self._connecting, *self._handling})
            self._loop.stop()

        asyncio.run_coroutine_threadsafe(finish(), self._loop)

    def _begin(self, sentence: Sentence) -> None:
        task = self._loop.create_task(self._handle(sentence))
        self._handling.add(task)
        task.add_done_callback(self._handling.discard)

    async def _handle(self, sentence: Sentence) -> None:
        outcome = sentence.pass_on
        try:
            async with asyncio.timeout(OTHER_SECONDS) as deadline:
                await self._has_tried.wait()
                is_likely = self.may_match(sentence.text)
                patience = COMMAND_SECONDS if is_likely else OTHER_SECONDS
                if not (api := self._api) or self._is_behind(patience):
                    return
                if is_likely:
                    deadline.reschedule(self._loop.time() + patience)
                async with self._turn:
                    where = {"language": self._language, "device_id": await self._device(api, sentence)}
                    reading = await self._dry_run(api, sentence.text, where)
                    if not is_for_the_home(reading, self._guess.house.domains if self._guess else ()):
                        return
                    if not sentence.is_wanted():
                        outcome = partial(sentence.answer, "")
                        return
                    acts = not is_question(intent_in(reading))
                    if acts:
                        outcome = partial(sentence.fail, line(self._language, "home_unconfirmed"))
                        if not is_likely and reading.get("source") == "builtin":
                            self._house_changed.set()
                    deadline.reschedule(self._loop.time() + (CONFIRM_SECONDS if acts else COMMAND_SECONDS))
                    sent = await api.send(
                        "conversation/process", text=sentence.text, agent_id=_MATCHER, **where
                    )
                outcome = self._outcome(sentence, (await result_of(sent))["response"], acts)
        except (TimeoutError, HomeAssistantError) as error:
            log.info("no answer to a sentence: %s", str(error) or "Home Assistant is too slow")
        except Exception:
            log.exception("Home Assistant's answer cannot be read")
        finally:
            outcome()

    def _outcome(self, sentence: Sentence, response: dict[str, Any], acts: bool) -> Callable[[], object]:
        words = str(response["speech"].get("plain", {}).get("speech", ""))
        if response["response_type"] != "error":
            return partial(sentence.answer, words)
        return (
            partial(sentence.fail, words or line(self._language, "home_failed")) if acts else sentence.pass_on
        )

    def _is_behind(self, patience: float) -> bool:
        """While an earlier dry run is overdue, there is no point in waiting for another."""
        return any(patience <= monotonic() - sent < _SURVEY_SECONDS for sent in self._unanswered.values())

    async def _dry_run(self, api: Api, text: str, where: dict[str, str | None]) -> dict[str, Any]:
        began = monotonic()
        sent = await api.send(_DRY_RUN, sentences=[text], **where)
        self._unanswered[sent] = began
        sent.add_done_callback(self._unanswered.pop)
        return (await asyncio.shield(result_of(sent)))["results"][0] or {}

    async def _device(self, api: Api, sentence: Sentence) -> str | None:
        """The room's device gives "the lights" their area. A room may be newer than our list."""
        if sentence.device or not sentence.node:
            return sentence.device
        identifier = device_identifier(self._persona, sentence.node)
        if identifier not in self._devices:
            await self._list_devices(api)
        return self._devices.get(identifier)

    async def _list_devices(self, api: Api) -> None:
        self._devices = {
            identifier[1]: device["id"]
            for device in await api.ask("config/device_registry/list")
            for identifier in device["identifiers"]
            if identifier[0] == "mqtt"
        }

    async def _stay_connected(self) -> None:
        told = None
        while True:
            try:
                async with open_api(self._url, self._token) as api:
                    api.reading.add_done_callback(lambda _: self._house_changed.set())
                    while True:
                        self._house_changed.clear()
                        is_running = await asyncio.wait_for(self._survey(api), _SURVEY_SECONDS)
                        self._api, told = api, None
                        self._has_tried.set()
                        with suppress(TimeoutError):
                            pause = _SURVEY_EVERY if is_running else RETRY_SECONDS
                            await asyncio.wait_for(self._house_changed.wait(), pause)
            except TokenError as error:
                # Home Assistant bans an address that keeps trying.
                log.error("%s, so home commands go to the agent; correct it, and start again", error)
                return
            except Exception as error:
                is_told = isinstance(error, HomeAssistantError)
                cause = str(error) if is_told else f"the house cannot be listed ({type(error).__name__})"
                if cause != told:
                    log.warning("%s; home commands go to the agent until it is back", cause)
                told = cause
            finally:
                self._api = None
                self._has_tried.set()
            await asyncio.sleep(RETRY_SECONDS)

    async def _survey(self, api: Api) -> bool:
        """Learns the names in the house. False while Home Assistant is starting, and so lacks some."""
        from embody_mqtt.conversation.home_names import CommandGuess, can_be_commanded, house_of

        is_running = (await api.ask("get_config"))["state"] == "RUNNING"
        states = await api.ask("get_states")
        entities = [each["entity_id"] for each in states if can_be_commanded(each["entity_id"])]
        triggers = []
        # Only an administrator's token may list these.
        with suppress(HomeAssistantError):
            triggers = (await api.ask("conversation/sentences/list"))["trigger_sentences"]
        house = house_of(
            states,
            await api.ask("config/entity_registry/get_entries", entity_ids=entities),
            await api.ask("config/area_registry/list"),
            await api.ask("config/floor_registry/list"),
            triggers,
        )
        await self._list_devices(api)
        # Its matcher takes seconds over the first sentence that it does not know.
        await api.ask(_DRY_RUN, sentences=["warm up"], language=self._language)
        if not self._guess or self._guess.house != house:
            self._guess = await asyncio.to_thread(CommandGuess, self._language, house)
        return bool(is_running)
