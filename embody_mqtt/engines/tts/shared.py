"""One set of voices for all the rooms of a process."""

import threading
from collections.abc import Callable, Iterator
from typing import Protocol, Self

from embody_mqtt.audio.samples import Audio
from embody_mqtt.bus.loop import guarded
from embody_mqtt.config import Config
from embody_mqtt.engines.tts.fallback import FallbackTts
from embody_mqtt.protocol.report import AgentVoice
from embody_mqtt.speech.verbal import warm_up


class TtsUser(Protocol):
    """A room that has a speaker. It is called on any thread, and must not block."""

    def on_voices_changed(self) -> None: ...
    def on_voice_problem(self, problem: str) -> None: ...


class SharedTts:
    """For any thread. A process with no speaker downloads and loads nothing."""

    def __init__(self, config: Config) -> None:
        self._engines = FallbackTts(config.voice, self._report, self._tell_change)
        self._language = config.voice.language
        self._users: tuple[TtsUser, ...] = ()
        self._lock = threading.Lock()
        self._loader = threading.Thread(target=self._load, name="tts-loader", daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The loader is not waited for, as it may be in the middle of a download.
        self._engines.close()

    def join(self, user: TtsUser) -> None:
        """The first to join starts the loading. To join again changes nothing."""
        with self._lock:
            if user not in self._users:
                self._users += (user,)
            if self._loader.ident is None:
                self._loader.start()

    def leave(self, user: TtsUser) -> None:
        with self._lock:
            self._users = tuple(each for each in self._users if each is not user)

    @property
    def is_ready(self) -> bool:
        return self._engines.is_ready

    def describe(self) -> str:
        return self._engines.describe()

    def inherit(self, agent: AgentVoice) -> None:
        self._engines.inherit(agent)

    def speak(self, text: str, is_wanted: Callable[[], bool]) -> Iterator[Audio]:
        """Several rooms may speak at once. Raises EngineError when every engine has failed."""
        return self._engines.speak(text, is_wanted)

    def _load(self) -> None:
        warm_up(self._language)
        self._engines.keep_loaded()

    def _tell_change(self) -> None:
        for user in self._users:
            guarded(user.on_voices_changed)

    def _report(self, problem: str) -> None:
        """Through one room, since they all share the topic `errors`."""
        for user in self._users[:1]:
            guarded(user.on_voice_problem, problem)
