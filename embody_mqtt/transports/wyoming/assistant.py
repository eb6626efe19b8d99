"""The conversation agent behind the Wyoming port."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple, Self

from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.route import Route
from embody_mqtt.member import Member


class Answer(NamedTuple):
    text: str
    keeps_listening: bool = False
    is_error: bool = False


class Assistant:
    def __init__(self, member: Member, route: Route) -> None:
        self._member, self._route = member, route

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def answer(self, text: str, context: Mapping[str, object]) -> Future[Answer]:
        future: Future[Answer] = Future()
        future.set_result(Answer(line(self._member.config.voice.language, "not_taken"), is_error=True))
        return future

    @contextmanager
    def listening(self) -> Iterator[None]:
        yield

    def speaks(self, seconds: float) -> None:
        pass
