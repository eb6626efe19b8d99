"""Keeps a scene up to date from the bus, and sends its frames to an output at a steady rate."""

import threading
from contextlib import suppress
from dataclasses import replace
from math import ceil, inf
from operator import itemgetter
from time import monotonic
from typing import Self

from embody_mqtt.errors import PayloadError
from embody_mqtt.node.leds import outputs
from embody_mqtt.node.leds.frames import Scene
from embody_mqtt.node.leds.looks import after_command, pick
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.node.timer_watch import TimerSource, TimerWatch
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Touch
from embody_mqtt.protocol.node import FOLLOW_PERSONA, Level, LightState, SetLight
from embody_mqtt.protocol.timers import Timer, TimerKind, TimerState
from embody_mqtt.protocol.vocabulary import Ability, State

# WLED gives a silent sender up after 2.5 s.
_REPEAT_SECONDS = 1
RETRY_SECONDS = 5
# UDP tells of a failure only on a later write, so one good write proves nothing.
_PROVEN_SECONDS = 3
_BAR_STEPS_A_PIXEL = 8
_FASTEST_BAR_STEP_SECONDS = 0.25


class Strip:
    """The member's thread replaces the scene, and the strip's own thread only reads it."""

    def __init__(self, node: Node, saved: SavedSettings, keeper: TimerSource | None = None) -> None:
        self._node, self._saved, self._leds = node, saved, node.config.leds
        self._light = saved.settings.light or LightState()
        self._scene = Scene(self._leds.count)
        visual = sorted(range(self._leds.count), key=self._leds.wiring.__getitem__)
        self._in_wire_order = itemgetter(*(3 * pixel + colour for pixel in visual for colour in range(3)))
        self._changed = threading.Event()
        self._is_closed = self._has_complained = False
        self._thread = threading.Thread(target=self._run, name="embody-leds", daemon=True)
        member = node.member
        self._keeper = keeper
        self._timers: list[Timer] = []
        self._next_bar_step = member.loop.alarm(self._choose)
        if keeper:
            TimerWatch(member, keeper, self._on_timers)
        member.follow(lambda _: self._choose())
        member.on_command(Touch, lambda _: self._show(replace(self._scene, touched_at=monotonic())))
        member.on_message(topics.node(topics.ANY, topics.LEVEL), Level, self._on_level)
        node.when_changed.append(lambda _: self._choose())
        node.on_command(SetLight, self._on_light)

    def __enter__(self) -> Self:
        self._node.set(light=self._light)
        self._node.offer(Ability.LIGHT)
        self._choose()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._changed.set()
        self._thread.join(0.5)

    def describe(self) -> str:
        return f"{self._leds.count} pixels on {outputs.place(self._leds)}"

    def _choose(self) -> None:
        snapshot = self._node.member.snapshot
        # A lost broker must not light the house at night.
        is_night = snapshot.sleep if snapshot else self._node.member.holds_sleep
        is_muted = bool(self._node.settings.mute) and Ability.MUTE in self._node.abilities
        timers = list(filter(self._is_ours, self._timers))
        pattern = pick(
            self._leds,
            snapshot,
            self._light,
            is_muted=is_muted,
            is_night=is_night,
            is_ringing=any(each.state is TimerState.RINGING for each in timers),
            time_left=self._follow_countdown(timers),
        )
        is_speaking = (
            bool(snapshot and snapshot.state is State.SPEAKING) and self._light.effect == FOLLOW_PERSONA
        )
        self._show(self._scene.showing(pattern, monotonic(), is_speaking=is_speaking))

    def _on_timers(self, timers: list[Timer]) -> None:
        self._timers = timers
        self._choose()

    def _is_ours(self, timer: Timer) -> bool:
        """A strip with no voice beside it shows every room's."""
        room = timer.rings_in or timer.node
        return (
            room is None or self._node.id in (room, timer.node) or Ability.SPEAK not in self._node.abilities
        )

    def _follow_countdown(self, timers: list[Timer]) -> float | None:
        """The share that is left of the next timer. An alarm has none, or it would light the whole night."""
        running = (
            each for each in timers if each.kind is TimerKind.TIMER and each.state is TimerState.RUNNING
        )
        timer = next(running, None)
        if not (self._keeper and timer and timer.seconds > 0):
            return None
        steps = self._leds.count * _BAR_STEPS_A_PIXEL
        self._next_bar_step.after(max(timer.seconds / steps, _FASTEST_BAR_STEP_SECONDS))
        return min(1, ceil(self._keeper.left(timer) / timer.seconds * steps) / steps)

    def _show(self, scene: Scene) -> None:
        self._scene = scene
        self._changed.set()

    def _on_level(self, topic: str, level: Level) -> None:
        ability = Ability.SPEAK if level.rms is None else Ability.LISTEN
        if topics.node_of(topic) == self._node.id or ability not in self._node.abilities:
            self._scene = self._scene.hearing(level, monotonic())

    def _on_light(self, command: SetLight) -> None:
        try:
            self._light = after_command(self._light, command)
        except PayloadError as error:
            self._node.report_problem(topics.node_command(self._node.id, command.name), str(error))
        self._node.set(light=self._light)
        self._changed.set()

    def _run(self) -> None:
        while not self._is_closed:
            try:
                self._drive(outputs.open_output(self._leds))
            except Exception as error:
                if not self._has_complained:
                    self._has_complained = True
                    cause = getattr(error, "strerror", None) or error
                    problem = f"the LEDs on {outputs.place(self._leds)} fail ({cause}); trying again"
                    self._node.report_problem(topics.node_command(self._node.id, SetLight.name), problem)
                retry_at = monotonic() + RETRY_SECONDS
                while not self._is_closed and monotonic() < retry_at:
                    self._rest_until(retry_at)

    def _drive(self, output: outputs.Output) -> None:
        interval, opened_at = 1 / self._leds.fps, monotonic()
        written, written_at, due = b"", -inf, opened_at
        try:
            while not self._is_closed:
                now, scene = monotonic(), self._scene
                frame = scene.frame(now)
                if frame != written or now >= written_at + _REPEAT_SECONDS:
                    output.write(bytes(self._in_wire_order(frame)))
                    written, written_at = frame, now
                self._has_complained &= now < opened_at + _PROVEN_SECONDS
                due = max(due, now - interval) + interval if now >= due else due
                self._rest_until(written_at + _REPEAT_SECONDS if scene.is_still(now) else due)
            output.write(bytes(3 * self._leds.count))
        finally:
            with suppress(OSError):
                output.close()

    def _rest_until(self, deadline: float) -> None:
        """Or until something changes."""
        if self._changed.wait(deadline - monotonic()):
            self._changed.clear()
            if self._light != (self._saved.settings.light or LightState()):
                self._saved.save(light=self._light)
