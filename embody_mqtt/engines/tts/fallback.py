"""The engines in the order of choice. When one fails or stalls, the next takes over."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.metadata import EntryPoint, entry_points
from queue import Empty, SimpleQueue
from time import monotonic

from embody_mqtt.audio.samples import Audio
from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts.engine import Choice, Engine
from embody_mqtt.errors import EngineError
from embody_mqtt.protocol.report import AgentVoice
from embody_mqtt.protocol.wire import one_line

log = logging.getLogger(__name__)

ENTRY_POINTS = "embody_mqtt.tts"
_BUILT_IN = {
    "piper": "piper:Piper",
    "kokoro": "kokoro:Kokoro",
    "system": "system:SystemVoice",
    "elevenlabs": "services:ElevenLabs",
    "edge": "services:Edge",
    "openai": "services:OpenAi",
}
# These download a model when they are opened. Each has an extra of its own name.
DOWNLOADED = ("piper", "kokoro")
_OFFLINE = (*DOWNLOADED, "system")
# How long an engine that failed is left alone.
_REST_SECONDS = 60
_POLL_SECONDS = 0.01
# Slower than any voice: to say a word twice is better than to lose it.
_CHARACTERS_A_SECOND = 11
_WIDE_CHARACTERS_A_SECOND = 4
_CAUSE_CHARACTERS = 300


def open_engine(choice: Choice) -> Engine:
    known = {
        name: EntryPoint(name, f"{__package__}.{path}", ENTRY_POINTS) for name, path in _BUILT_IN.items()
    } | {each.name: each for each in entry_points(group=ENTRY_POINTS)}
    if choice.provider not in known:
        raise EngineError(f"there is no such engine; there are: {', '.join(sorted(known))}")
    try:
        engine: Engine = known[choice.provider].load()(choice)
    except ModuleNotFoundError as error:
        extra = choice.provider if choice.provider in DOWNLOADED else "voice"
        raise EngineError(f"{error.name} is missing; install the extra `{extra}`") from None
    return engine


def choices(settings: Voice, agent: AgentVoice | None) -> list[Choice]:
    """The configured voice, with the agent's for what that leaves open, and then the fallbacks."""
    plain = settings.model_copy(update={"base_url": None, "api_key": None})
    fallbacks = [Choice(name, None, None, plain) for name in settings.fallback]
    provider = settings.provider or (agent and agent.provider) or next(iter(settings.fallback), "system")
    inherited = agent if agent and agent.provider == provider else AgentVoice()
    # An agent's model is chosen for files, and may be too slow for talk.
    model = settings.stream.model_id if provider == "elevenlabs" else settings.model or inherited.model_id
    # A key and an address belong to the engine that is named beside them.
    first = Choice(
        provider, settings.voice_id or inherited.voice_id, model, settings if settings.provider else plain
    )
    return list(dict.fromkeys([first, *fallbacks]))


def _cause(error: Exception) -> str:
    return one_line(str(error).strip() or type(error).__name__, _CAUSE_CHARACTERS)


def _unsaid(text: str, seconds: float) -> str:
    """From the word that a voice had probably reached."""
    is_wide = any(character >= "\u3000" for character in text)
    reached = min(int(seconds * (_WIDE_CHARACTERS_A_SECOND if is_wide else _CHARACTERS_A_SECOND)), len(text))
    return text[text.rfind(" ", 0, reached) + 1 :]


def _watched(engine: Engine, text: str, timeout: float, is_wanted: Callable[[], bool]) -> Iterator[Audio]:
    """Runs the engine on a thread that can be left behind, so that no engine can hang the voice."""
    made: SimpleQueue[Audio | Exception | None] = SimpleQueue()
    is_left = threading.Event()

    def make() -> None:
        try:
            for audio in engine.speak(text):
                if is_left.is_set():
                    return
                if len(audio.samples):
                    made.put(audio)
            made.put(None)
        except Exception as error:
            made.put(error)

    threading.Thread(target=make, name="tts", daemon=True).start()
    deadline = monotonic() + timeout
    try:
        while is_wanted():
            with suppress(Empty):
                news = made.get(timeout=_POLL_SECONDS)
                if news is None:
                    return
                if isinstance(news, Exception):
                    raise news
                yield news
                deadline = monotonic() + timeout
            if monotonic() > deadline:
                raise EngineError(f"it gave no sound for {timeout:g} s")
    finally:
        is_left.set()


class FallbackTts:
    """`keep_loaded` wants a thread of its own. The other methods are for any thread."""

    def __init__(
        self, settings: Voice, report: Callable[[str], object], on_change: Callable[[], object]
    ) -> None:
        self._settings, self._report, self._on_change = settings, report, on_change
        self._choices = choices(settings, None)
        self._engines: dict[Choice, Engine] = {}
        self._problems: dict[Choice, str] = {}
        self._rests_until: dict[Choice, float] = {}
        # One for each choice, so that a slow download holds up no other engine.
        self._loading: dict[Choice, threading.Lock] = {}
        self._changing_engines = threading.Lock()
        self._is_due = threading.Event()
        self._is_closed = False

    def inherit(self, agent: AgentVoice) -> None:
        wanted = choices(self._settings, agent)
        if wanted != self._choices:
            self._choices = wanted
            self._is_due.set()

    @property
    def is_ready(self) -> bool:
        return bool(self._engines)

    def describe(self) -> str:
        notes = []
        for choice in self._choices:
            if problem := self._problems.get(choice):
                notes.append(problem)
            else:
                engine = self._engines.get(choice)
                return "; ".join([f"{choice.provider} ({engine.voice if engine else 'loading'})", *notes])
        return "; ".join(["no engine can speak", *notes])

    def keep_loaded(self) -> None:
        told = ""
        while not self._is_closed:
            self._is_due.clear()
            self.load()
            # An agent that joins may bring a cloud voice, and the user should know.
            if (voice := self.describe().partition("; ")[0]) != told:
                log.info("voice: %s", told := voice)
            self._is_due.wait(_REST_SECONDS)

    def load(self) -> None:
        """Up to the first offline engine, which cannot be downloaded once it is needed."""
        wanted = self._choices
        for choice in wanted:
            if not self._is_closed and self._load(choice) and choice.provider in _OFFLINE:
                break
        with self._changing_engines:
            self._engines = {choice: engine for choice, engine in self._engines.items() if choice in wanted}
        self._on_change()

    def close(self) -> None:
        self._is_closed = True
        self._is_due.set()

    def speak(self, text: str, is_wanted: Callable[[], bool] = lambda: True) -> Iterator[Audio]:
        """Raises EngineError when every engine has failed."""
        now = monotonic()
        for choice in sorted(self._choices, key=lambda each: self._rests_until.get(each, 0) > now):
            # One that is still loading must not be waited for, unless those before it have failed.
            is_awaited = choice not in self._problems and any(self._rests_until.values())
            if not (engine := self._engines.get(choice) or (is_awaited and self._load(choice))):
                continue
            seconds = 0.0
            try:
                for audio in _watched(engine, text, self._settings.timeout, is_wanted):
                    seconds += len(audio.samples) / audio.rate
                    yield audio
                if not seconds and is_wanted():
                    raise EngineError("it gave no sound")
            except Exception as error:
                self._rests_until[choice] = monotonic() + _REST_SECONDS
                self._note(choice, error)
                text = _unsaid(text, seconds)
            else:
                self._problems.pop(choice, None)
                self._rests_until.pop(choice, None)
                return
        raise EngineError(self.describe())

    def _load(self, choice: Choice) -> Engine | None:
        """Whoever finds it loading waits, and shares the outcome."""
        known_problem = self._problems.get(choice)
        with self._loading.setdefault(choice, threading.Lock()):
            if choice in self._engines or self._problems.get(choice) != known_problem:
                return self._engines.get(choice)
            try:
                engine = open_engine(choice)
            except Exception as error:
                self._note(choice, error)
                return None
            with self._changing_engines:
                self._engines = {**self._engines, choice: engine}
            self._problems.pop(choice, None)
        self._on_change()
        return engine

    def _note(self, choice: Choice, error: Exception) -> None:
        problem = f"{choice.provider} cannot speak: {_cause(error)}"
        if problem != self._problems.get(choice):
            self._problems[choice] = problem
            self._report(problem)
