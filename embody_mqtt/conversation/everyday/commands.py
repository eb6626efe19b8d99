"""Carries out the everyday commands that are not about timers."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from threading import Lock

from embody_mqtt.agent.house import is_satellite
from embody_mqtt.bus.registration import Registration
from embody_mqtt.config import Config
from embody_mqtt.conversation.everyday.last_said import LastSaid
from embody_mqtt.conversation.everyday.matcher import Match, Matcher
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.lines import doing, has_line, line
from embody_mqtt.conversation.stopping import has_stop_words, is_stop
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import NewConversation, SetSleep, Stop
from embody_mqtt.protocol.node import NodeCommand, SetMute, Settings, SetVolume
from embody_mqtt.protocol.vocabulary import Ability, State

log = logging.getLogger(__name__)

# In per cent. "Quieter" ends at one step, so that the room can still be heard.
_STEP = 10
_LOUDEST = 100
LIBRARY_INTENTS = ("HassGetCurrentTime", "HassGetCurrentDate", "HassSetVolume", "HassSetVolumeRelative")
_LASTING = ("Mute", "NewConversation")


class _CannotError(Exception):
    """Its argument is the key of the line that says why."""


class EverydayCommands:
    """A `Handler`. Once the sentences are loaded, it answers on the caller's thread."""

    def __init__(self, config: Config, now: Callable[[], datetime] = datetime.now) -> None:
        self._config, self._language, self._now = config, config.voice.language, now
        self._last_said = LastSaid()
        self._volumes: dict[str, int] = {}
        self._matcher: Future[Matcher | None] | None = None
        self._starting = Lock()
        self._actions: dict[str, Callable[[Sentence, Match], str]] = {
            "HassNevermind": self._stop,
            "HassGetCurrentTime": lambda *_: self._time(),
            "HassGetCurrentDate": lambda *_: self._date(),
            "HassSetVolume": self._set_volume,
            "HassSetVolumeRelative": self._step_volume,
            "Repeat": self._repeat,
            "Mute": self._mute,
            "Unmute": self._refuse_to_unmute,
            "NightModeOn": partial(self._set_night_mode, True),
            "NightModeOff": partial(self._set_night_mode, False),
            "NewConversation": self._start_afresh,
            "StillThere": self._tell_of_agent,
        }

    def follow(self, member: Member) -> Registration:
        """Call it once, with the process's member, to learn what the rooms say and how loud they are."""
        owner = ExitStack()
        self._last_said.follow(member, owner)
        settings = topics.node(topics.ANY, topics.SETTINGS)
        owner.enter_context(member.on_message(settings, Settings, self._on_settings, stored=True))
        return Registration(owner.close)

    def load(self) -> Future[Matcher | None]:
        """Begins to load the sentences, on a thread of its own. The first `take` does so too."""
        with self._starting:
            if not self._matcher:
                loader = ThreadPoolExecutor(1, "everyday")
                self._matcher = loader.submit(self._load)
                loader.shutdown(wait=False)
            return self._matcher

    def may_match(self, text: str) -> bool:
        """Whether the text does what speech cannot take back, as "Mute…" would before "…the TV"."""
        if not (loading := self.load()).done():
            return True
        match = (matcher := loading.result()) and matcher.match(text)
        return bool(match and match.intent in _LASTING)

    def take(self, sentence: Sentence) -> None:
        if is_stop(sentence.text):
            self._carry_out(sentence, Match("HassNevermind"))
        elif (loading := self.load()).done():
            self._match(sentence)
        else:
            loading.add_done_callback(lambda _: sentence.member.loop.call(partial(self._match, sentence)))

    def _load(self) -> Matcher | None:
        # The library's "never mind" takes in plain answers, such as "alles gut", so ours come first.
        never_mind = () if has_stop_words(self._language) else ("HassNevermind",)
        matcher = Matcher(self._language, "commands", (*LIBRARY_INTENTS, *never_mind))
        try:
            matcher.load()
            # These read their files at the first call, which must not fall on a member's thread.
            self._time(), self._date(), is_stop("")
        except Exception:
            log.exception("the everyday commands in %r could not be loaded", self._language)
            return None
        return matcher

    def _match(self, sentence: Sentence) -> None:
        matcher = self.load().result()
        match = matcher.match(sentence.text) if matcher else None
        if match and match.intent in self._actions:
            self._carry_out(sentence, match)
        else:
            sentence.pass_on()

    def _carry_out(self, sentence: Sentence, match: Match) -> None:
        try:
            words = self._actions[match.intent](sentence, match) if sentence.is_wanted() else ""
        except _CannotError as cannot:
            sentence.fail(self._line(str(cannot)))
        else:
            sentence.answer(words)

    def _line(self, key: str, **values: object) -> str:
        return line(self._language, key, **values)

    def _stop(self, sentence: Sentence, _: Match) -> str:
        sentence.member.send(Stop(node=sentence.node))
        return ""

    def _time(self) -> str:
        from embody_mqtt.conversation.everyday.clock import time_in_words

        return time_in_words(self._language, self._now())

    def _date(self) -> str:
        from embody_mqtt.conversation.everyday.clock import date_in_words

        return date_in_words(self._language, self._now())

    def _repeat(self, sentence: Sentence, _: Match) -> str:
        return self._last_said.in_room(sentence.member, sentence.node) or self._line("nothing_said")

    def _on_settings(self, topic: str, settings: Settings) -> None:
        if settings.volume is not None:
            self._volumes[topics.node_of(topic)] = settings.volume

    def _set_volume(self, sentence: Sentence, match: Match) -> str:
        node, percent = _loudspeaker(sentence), round(float(match.slots["volume_level"]))
        if percent > _LOUDEST:
            raise _CannotError("volume_range")
        return self._turn(sentence, node, percent)

    def _step_volume(self, sentence: Sentence, match: Match) -> str:
        node, step = _loudspeaker(sentence), match.slots["volume_step"]
        if (before := self._volumes.get(node)) is None:
            raise _CannotError("no_volume")
        change = round(float({"up": _STEP, "down": -_STEP}.get(step, step)))
        # A volume that is already beyond a limit is never moved the wrong way.
        percent = max(min(before, _STEP), min(before + change, max(before, _LOUDEST)))
        if change and percent == before:
            return self._line("loudest" if change > 0 else "quietest")
        return self._turn(sentence, node, percent)

    def _turn(self, sentence: Sentence, node: str, percent: int) -> str:
        _send_to(node, sentence, SetVolume(value=percent))
        return self._line("volume", percent=percent) if has_line(self._language, "volume") else f"{percent}%"

    def _mute(self, sentence: Sentence, _: Match) -> str:
        nodes = _connected(sentence).roster.nodes()
        # With no room given, a house's only microphone is the one that is meant.
        meant = [node for node in nodes if Ability.MUTE in nodes[node] and sentence.node in (None, node)]
        if len(meant) != 1:
            raise _CannotError("no_microphone")
        _send_to(meant[0], sentence, SetMute(mute=True))
        return self._line("muted")

    def _refuse_to_unmute(self, *_: object) -> str:
        raise _CannotError("no_unmute")

    def _set_night_mode(self, is_on: bool, sentence: Sentence, _: Match) -> str:
        _connected(sentence).send(SetSleep(sleep=is_on))
        return self._line("night_on" if is_on else "night_off")

    def _start_afresh(self, sentence: Sentence, _: Match) -> str:
        _connected(sentence).send(NewConversation())
        return self._line(
            "new_conversation" if sentence.member.roster.best(Ability.ASK) else "no_conversation"
        )

    def _tell_of_agent(self, sentence: Sentence, _: Match) -> str:
        member = sentence.member
        agents = [(each.state, each.label) for each in member.roster.live.values() if each.is_agent]
        # A script has no report. The snapshot alone will not do, since a room that listens hides the rest.
        if member.snapshot and member.snapshot.state in (State.WAITING, State.WORKING):
            agents.append((member.snapshot.state, member.snapshot.label))
        labels = dict(reversed(agents)) if member.is_connected else {}
        if State.WAITING in labels:
            return self._line("here_waiting")
        for state in (State.WORKING, State.THINKING):
            if state in labels:
                return self._line("here_busy", doing=doing(self._config, state, labels[state]))
        return self._line("here_failed" if State.ERROR in labels else "here_idle" if labels else "here_alone")


def _connected(sentence: Sentence) -> Member:
    """A command that is sent with no broker is lost, and the answer must not claim otherwise."""
    if not sentence.member.is_connected:
        raise _CannotError("no_broker")
    return sentence.member


def _loudspeaker(sentence: Sentence) -> str:
    """The node that the answer comes from, which for a room with no speaker is another."""
    roster = _connected(sentence).roster
    node = roster.speaker_for(sentence.node) or sentence.node
    if not node or is_satellite(roster, sentence.node) or Ability.VOLUME not in roster.nodes().get(node, ()):
        raise _CannotError("no_volume")
    return node


def _send_to(node: str, sentence: Sentence, command: NodeCommand) -> None:
    sentence.member.publish(topics.node_command(node, command.name), command.encode())
