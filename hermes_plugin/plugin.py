"""One Hermes process as a member of the persona."""

import logging
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic

from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.house import House
from embody_mqtt.agent.replies import Replies
from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.bus.loop import guarded
from embody_mqtt.config import load_config
from embody_mqtt.errors import BrokerError
from embody_mqtt.member import Member
from embody_mqtt.persona.agents import sayable
from embody_mqtt.persona.mood import infer_mood
from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.report import AgentVoice, Lack, Profile, Rank
from embody_mqtt.protocol.vocabulary import State

from . import host
from .actions import Actions
from .conversation import Channel, Conversation
from .inbox import Inbox
from .jobs import Jobs
from .labels import TOOL_LABELS
from .lacks import find_lacks
from .observer import Observer
from .questions import HermesQuestions

log = logging.getLogger(__name__)

# For connecting and for showing a failure together, so that a frozen broker cannot hold Hermes up.
_LAST_WORDS_SECONDS = 0.5
_CHECK_SECONDS = 1
_RECHECK_SECONDS = 30


class Plugin:
    """Every method is for any thread."""

    def __init__(self, hermes_home: Path, inbox: Inbox) -> None:
        own_config = hermes_home / "embody-mqtt" / "config.yaml"
        config = load_config(own_config if own_config.exists() else None)
        profile = Profile(
            kind="agent",
            name=sayable(hermes_home.name) if hermes_home.parent.name == "profiles" else "Hermes",
            rank=Rank.GATEWAY if host.is_gateway() else Rank.CLI,
            state=State.IDLE,
            voice=AgentVoice.of(host.voice()),
            refusal="Hermes takes asks only while `hermes gateway run` or an interactive `hermes chat` is up",
        )
        self._inbox = inbox
        self._member = member = Member(config, profile)
        self.call = member.loop.call
        self._replies = Replies(member)
        self.conversation = Conversation(member, self._replies)
        self.questions = HermesQuestions(member, self.conversation)
        self._ask_queue = AskQueue(member, self._replies, self.conversation)
        self._house = House()
        member.when_members_change.append(self._survey_house)
        self._jobs = Jobs(member, self._replies, lambda: self._house, own_config.with_name("jobs"))
        reporter = Reporter(member, TOOL_LABELS)
        self._observer = Observer(member, reporter, self.conversation, self.questions, self._jobs)
        self.actions = Actions(member, self._observer.platforms.get, lambda: self._house, self._room_of)
        member.on_command(Stop, self._stop_delegated_work)
        self._lacks: tuple[Lack, ...] = ()
        self._next_check = member.loop.alarm(self._report_lacks)
        # Nothing is sent before the first connection, so a turn that is over by then would leave no trace.
        self._has_dialled = False
        member.when_connected.append(self._on_dialled)
        member.when_lost.append(self._on_dialled)
        inbox.wake = partial(self.call, self._read_notes)
        member.start()
        # Loads the model now, so that the first reply does not wait for it.
        infer_mood("Hello")

    def attach(self, channel: Channel) -> None:
        self.conversation.channel = channel
        if channel.platform_name != host.PLATFORM:
            self.call(partial(self._member.update, reads=()))
        self.call(self._ask_queue.open)
        self.call(self._report_lacks)

    def detach(self, cause: str) -> None:
        self.call(partial(self._ask_queue.close, cause))

    def deliver(self, message: str, job: str | None = None) -> None:
        """Takes a scheduled job's result. It may wait for the disk."""
        text, named = host.unwrap_job_result(message)
        # Otherwise the job's own turn has handed it over.
        if host.CRON not in self._member.config.voice.speak_platforms:
            self._jobs.deliver(text, job or named)

    def log_first_failure(self) -> None:
        try:
            self._member.wait_connected()
        except BrokerError as error:
            log.warning("embody-mqtt: %s; trying again", error)

    def close(self) -> None:
        give_up_at, is_told = monotonic() + _LAST_WORDS_SECONDS, threading.Event()
        with suppress(BrokerError):
            self._member.wait_connected(_LAST_WORDS_SECONDS)
            self.call(partial(self._tell_how_it_ended, is_told))
            is_told.wait(give_up_at - monotonic())
        self.detach("Hermes has exited")
        self._jobs.close()
        self._member.stop()

    def _survey_house(self) -> None:
        self._house = House.of(self._member.roster)

    def _room_of(self, session: str) -> str | None:
        """The room that asked, or that ordered the job."""
        if job := host.job_of_session(session):
            return self._jobs.room_of(job)
        return self.conversation.room_of(self._observer.platforms.get(session))

    def _tell_how_it_ended(self, is_told: threading.Event) -> None:
        def look(snapshot: Snapshot | None) -> None:
            if snapshot and snapshot.state is State.ERROR:
                is_told.set()

        self._observer.end_at_exit()
        if self._member.hand_over_error():
            self._member.follow(look)
            look(self._member.snapshot)
        else:
            is_told.set()

    def _on_dialled(self) -> None:
        self._has_dialled = True
        self._read_notes()
        self._next_check.after(_CHECK_SECONDS)

    def _report_lacks(self) -> None:
        """Again and again, because Hermes loads its modules only as it needs them."""
        self._next_check.after(_RECHECK_SECONDS)
        lacks = find_lacks(self._inbox.refused, has_unwatched_turns=self._observer.has_unwatched_turns)
        if lacks != self._lacks:
            self._lacks = lacks
            self._member.update(lacks=lacks)

    def _stop_delegated_work(self, stop: Stop) -> None:
        """A barge-in, or a stop for one room or ask, leaves it running."""
        if stop.node is None and stop.id is None:
            for session, platform in self._observer.platforms.items():
                if platform == host.PLATFORM:
                    host.stop_delegated_work(session)

    def _read_notes(self) -> None:
        notes = self._inbox.notes
        while notes and self._has_dialled:
            guarded(self._observer.observe, *notes.popleft())
