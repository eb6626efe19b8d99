"""What every chat model's turn has in common: further tries, the file tools, and errors in plain words."""

from collections.abc import Iterator, Sequence
from itertools import count

from embody_mqtt.agent.refusals import safe_to_show
from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.brains.chat_replies import Round, ServiceError
from embody_mqtt.brains.file_tools import TOOLS, FileTools
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError
from embody_mqtt.speech.reasoning import without_reasoning

NAME_A_MODEL = "name a model with brain.model or --model"
# The seconds before each further try, unless the service asks for more.
_PAUSES = (0.5, 1, 2)
# Someone is waiting for the answer, and would rather be told.
_LONGEST_PAUSE = 30
_TOOL_CALLS = 20


class ChatModel(Brain):
    def __init__(self, name: str, config: Config, usually_reads: Sequence[str]) -> None:
        settings = config.brain
        self._name, self._timeout, self._key = name, settings.timeout, ""
        self._prompt = settings.prompt or f"You are {config.persona.name}."
        self._files = FileTools(config)
        self._tools = TOOLS if settings.file_tools else {}
        reads = usually_reads if settings.reads is None else settings.reads
        self.takes_images = "image" in reads
        self.takes_documents = "document" in reads
        self.takes_sound = "sound" in reads

    def check(self) -> None:
        if self._tools:
            self._files.check()

    def answer(self, request: Request) -> Iterator[str]:
        rounds: list[Round] = []
        while True:
            yield from self._round(request, rounds)
            if request.stopped.is_set() or not rounds[-1].calls:
                return
            if sum(len(each.calls) for each in rounds) > _TOOL_CALLS:
                raise BrainError(f"{self._name} called more than {_TOOL_CALLS} tools in one turn")
            for call in rounds[-1].calls:
                call.result = self._files.run(call.name, call.arguments, request)

    def _try(self, request: Request, earlier: Sequence[Round], this: Round) -> Iterator[str]:
        """One request to the service. Yields the words, and notes the rest in `this`. Raises ServiceError."""
        raise NotImplementedError

    def _system(self, request: Request) -> str:
        return f"{self._prompt}\n\n{request.whereabouts}".strip()

    def _round(self, request: Request, rounds: list[Round]) -> Iterator[str]:
        """Adds one to `rounds`. Only this one is tried again, so no tool runs twice."""
        gap = "\n\n" if any(each.text for each in rounds) else ""
        for tries in count():
            if request.stopped.is_set():
                return
            this = Round()
            try:
                # Filtered here as well as in the runner, since a try that has only reasoned can be repeated.
                for text in without_reasoning(self._try(request, rounds, this)):
                    said = text if this.text or text.strip() else ""
                    yield gap + said if said and not this.text else said
                    this.text += said
                if not self._tools:
                    this.calls.clear()
                if not (this.text or this.calls or gap):
                    results = (call.result for each in rounds for call in each.calls)
                    raise ServiceError("gave an empty answer", " ".join(results))
                rounds.append(this)
                return
            except ServiceError as error:
                is_too_late = error.wait > min(_LONGEST_PAUSE, self._timeout)
                if this.text or is_too_late or not error.may_pass or tries == len(_PAUSES):
                    raise BrainError(self._describe(error)) from None
                request.stopped.wait(max(_PAUSES[tries], error.wait))

    def _describe(self, error: ServiceError) -> str:
        quote = safe_to_show(error.quote, self._key)
        wait = f"; try again in {error.wait:.0f} s" if error.wait >= 1 else ""
        return f"{self._name} {error}{wait}" + (f" ({quote})" if quote else "")
