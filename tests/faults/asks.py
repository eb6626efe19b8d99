"""Asks during a storm, by each way in. Each must end and run at most once, and the history must keep it."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
from wyoming.asr import Transcript

from embody_mqtt.bus.asking import Asker
from embody_mqtt.bus.client import Client
from embody_mqtt.conversation.lines import line
from embody_mqtt.errors import EmbodyError
from embody_mqtt.protocol.commands import Ask
from tests.faults.house import PATIENCE
from tests.faults.member import timing
from tests.peers.members import config_for
from tests.peers.waiting import wait_until
from tests.peers.wyoming_caller import Caller

WAYS = ("mqtt", "face", "wyoming")
# The history keeps 200 turns, and a round adds a few.
_ROUNDS_REMEMBERED = 30


class Asks:
    def __init__(self, house, scale, counts):
        self._house, self._counts = house, counts
        self._asker = Asker(house.enter_context(Client(config_for(house.broker.url), timing(scale))))
        link = f"http://127.0.0.1:{house.face_port}"
        self._hub = house.enter_context(httpx.Client(base_url=link, timeout=PATIENCE, trust_env=False))
        self._pool = ThreadPoolExecutor(16)
        self._open, self._answered, self._to_repeat = {}, [], None

    def begin(self, way, number):
        """The harm comes while it is under way."""
        text = f"ask-{number}"
        future = self._pool.submit(getattr(self, f"_by_{way}"), text)
        self._open[text] = way, future, time.monotonic() + PATIENCE
        self._to_repeat = text if way == "face" else None

    def check(self, number):
        """Once the house is whole again."""
        self._ask_in_peace(f"calm-{number}")
        if self._to_repeat in {turn["id"] for turn in self._turns()}:
            # As a page does that never got its answer.
            assert self._post(self._to_repeat).json().get("repeated"), "doubled: a repeated ask was sent on"
        self._review(PATIENCE)

    def finish(self):
        self._review(0)

    def _ask_in_peace(self, text):
        def is_answered():
            # An agent that has just thawed may yet drop its queue, and then the caller is told so.
            tries.append(f"{text}-{len(tries)}")
            outcome = self._by_wyoming(tries[-1])
            assert outcome != "hung up", "the Wyoming port hung up in peace"
            return outcome == "answer" or time.sleep(0.5)

        tries = []
        wait_until(is_answered, PATIENCE, lambda: "stuck: the Wyoming port gives only errors")
        self._counts["calls that were refused just after a recovery"] += len(tries) - 1
        self._answered.append(tries[-1])
        wait_until(
            lambda: f'"answer":"{tries[-1]}","state":"done"' in self._house.programs["hub"].stored("history"),
            PATIENCE,
            lambda: f"lost: the answer to {tries[-1]} is not in the history's file",
        )

    def _review(self, grace):
        """What is younger than `grace` seconds may stay open. The rest is waited for."""
        for text, (way, future, deadline) in list(self._open.items()):
            if future.done() or time.monotonic() > deadline - PATIENCE + grace:
                wait_until(future.done, PATIENCE, lambda way=way: f"stuck: an ask by {way} has not ended")
                self._counts[f"asks by {way}: {future.result()}"] += 1
                del self._open[text]

        def stuck():
            old = [turn for turn in self._turns() if turn["at"] < time.time() - grace]
            return [turn for turn in old if turn["state"] in ("waiting", "answering")]

        wait_until(lambda: not stuck(), PATIENCE, lambda: f"stuck in the history: {stuck()}")
        turns, ran = self._turns(), self._house.lines["ran"]
        assert "stale" not in ran, "a retained ask was run"
        assert not _repeats(ran), f"doubled: {_repeats(ran)} ran twice"
        texts = [turn["text"] for turn in turns if turn["text"]]
        assert not _repeats(texts), f"doubled in the history: {_repeats(texts)}"
        kept = {turn["text"] for turn in turns if (turn["state"], turn["answer"]) == ("done", turn["text"])}
        lost = set(self._answered[-_ROUNDS_REMEMBERED:]) - kept
        assert not lost, f"lost from the history: {lost}"
        garbled = [each for each in turns if each["text"] and each["answer"].count(each["text"]) > 1]
        assert not garbled, f"an answer is doubled in the history: {garbled}"

    def _turns(self):
        return self._hub.get("/history.json").raise_for_status().json()["turns"]

    def _post(self, text):
        return self._hub.post("/control/ask", json={"id": text, "text": text, "speak": False})

    def _by_mqtt(self, text):
        try:
            pieces = list(self._asker.ask(Ask(text=text, speak=False)))
        except EmbodyError:
            return "error"
        assert pieces[-1].error or "".join(piece.text for piece in pieces) == text, pieces
        return "error" if pieces[-1].error else "answer"

    def _by_face(self, text):
        """Its end is in the history."""
        try:
            return "taken" if self._post(text).is_success else "error"
        except (httpx.NetworkError, httpx.RemoteProtocolError):
            return "hung up"

    def _by_wyoming(self, text):
        try:
            with Caller(self._house.wyoming_port) as caller:
                event = caller.call(Transcript(text, context={"satellite_id": "assist_satellite.den"}))
        except ConnectionError:
            return "hung up"
        if not event:
            return "hung up"
        if event.type != "handled":
            return "error"
        said = event.data["text"]
        # An ask that was lost with the broker outlasts a satellite's patience, and its end is told later.
        if said == line("en", "answer_held"):
            return "put off"
        *earlier, answer = said.rstrip(".").rsplit(" ", 1)
        is_told_late = not earlier or said.startswith(line("en", "late_answer"))
        assert answer == text and is_told_late, f"{text} was answered with {event.data}"
        return "answer"


def _repeats(texts):
    return [text for text, times in Counter(texts).items() if times > 1]
