"""What a node publishes under `nodes/<node id>/`, and the commands that it takes there."""

from enum import StrEnum
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from embody_mqtt.protocol.commands import Command, Switch
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import Id, Label, Message, Seconds, Text, Word

# How long a `watch` keeps the microphone's level coming.
WATCH_SECONDS = 10
FOLLOW_PERSONA = "persona"
LIGHT_EFFECTS = (FOLLOW_PERSONA, "solid", "breathing", "flow", "rainbow")

Share = Annotated[float, Field(ge=0, le=1)]
Byte = Annotated[int, Field(ge=0, le=255)]
OnOff = Annotated[Literal["ON", "OFF"], BeforeValidator(lambda word: str(word).strip().upper())]


class Viseme(StrEnum):
    REST = "rest"
    CLOSED = "closed"
    TEETH = "teeth"
    OPEN = "open"
    WIDE = "wide"
    ROUND = "round"
    PUCKER = "pucker"
    LIP = "lip"


class Level(Message):
    """A stretch of speech that is about to sound, or one reading of the microphone."""

    # Loudness, one value for each `step` seconds, the first of them `delay` seconds from now.
    mouth: Annotated[tuple[Share, ...], Field(max_length=500)] | None = None
    # One for each value of `mouth`, where the engine gives timings.
    visemes: Annotated[tuple[Viseme, ...], Field(max_length=500)] | None = None
    step: Annotated[float, Field(ge=0.005, le=1)] = 0.02
    delay: Annotated[float, Field(ge=-1, le=10)] = 0
    # From the first value to the end of the sentence, in seconds, once the engine has made all of it.
    left: Seconds | None = None
    # The speech was cut off: forget what is still to come.
    stop: bool = False
    # The microphone, as shares of full scale.
    rms: Share | None = None
    peak: Share | None = None

    def encode(self) -> str:
        return self.model_dump_json(exclude_unset=True)


class Caption(Message):
    text: Text
    # On `said`: how long the sentence will sound, if the engine has made all of it.
    seconds: Seconds | None = None

    def encode(self) -> str:
        return self.model_dump_json(exclude_none=True)


class TurnStage(StrEnum):
    """Where a spoken turn's time goes, in order. Each begins where the one before it ends."""

    END_OF_TURN = "end_of_turn"
    TRANSCRIPTION = "transcription"
    FIRST_WORDS = "first_words"
    FIRST_SOUND = "first_sound"


class Dropped(StrEnum):
    """Why nothing came of what a room heard. The words are shown to people as they are."""

    NO_SPEECH = "nobody spoke"
    NOT_UNDERSTOOD = "no words were understood"
    FILLER = "it was only a filler, such as um"
    ECHO = "it was an echo of the persona's own voice"
    OTHER_ROOM = "another room took the wake word"
    MUTED = "the microphone was muted"
    NO_MICROPHONE = "the microphone did not work"
    RECOGNISER_FAILED = "the recogniser failed"
    STOPPED = "it was stopped"
    NO_AGENT = "no agent took it"
    WENT_ON = "the speaker went on"
    QUESTION_FIRST = "the agent had a question to ask first"


class TurnNote(Message):
    """What a node knows of a spoken turn. Notes with the same id merge."""

    # The id of the ask, or of the reply where no agent was asked. None if it came to neither.
    id: Id | None = None
    text: Text = ""
    # Seconds by `TurnStage`. These are plain words, as is `dropped`, so that a newer node can add some.
    timings: Annotated[dict[Label, Seconds], Field(max_length=16)] = Field(default_factory=dict)
    dropped: Label | None = None
    # The id of the first half of this sentence, which went out before the speaker went on.
    replaces: Id | None = None


class Rgb(Message):
    r: Byte
    g: Byte
    b: Byte


class LightState(Message):
    """As Home Assistant's JSON light reads it."""

    state: OnOff = "ON"
    brightness: Byte = 255
    color_mode: Literal["rgb"] = "rgb"
    color: Rgb = Rgb(r=255, g=255, b=255)
    effect: str = FOLLOW_PERSONA


class Settings(Message):
    """A node's real values. What the node lacks is left out."""

    volume: int | None = None
    mic_gain: int | None = None
    brightness: int | None = None
    mute: bool | None = None
    light: LightState | None = None
    listening: bool | None = None
    speaking: bool | None = None

    def encode(self) -> str:
        return self.model_dump_json(exclude_none=True)


class NodeCommand(Command):
    # What a node must offer to take it.
    needs: ClassVar[Ability]


class PushToTalk(NodeCommand):
    """A `start` with a `ttl` is a held button: the recording ends unless it is repeated in time."""

    name = "ptt"
    needs = Ability.LISTEN
    bare = "action"

    action: Word[Literal["start", "stop"]]
    ttl: Seconds | None = None

    @property
    def ends_something(self) -> bool:
        return self.action == "stop"


class SetVolume(NodeCommand):
    name = "volume"
    needs = Ability.VOLUME
    bare = "value"

    value: Annotated[float, Field(ge=0, le=150)]


class SetMicGain(NodeCommand):
    name = "mic_gain"
    needs = Ability.MIC_GAIN
    bare = "value"

    value: Annotated[float, Field(ge=0, le=150)]


class SetBrightness(NodeCommand):
    name = "brightness"
    needs = Ability.BRIGHTNESS
    bare = "value"

    value: Annotated[float, Field(ge=0, le=100)]


class SetMute(NodeCommand):
    name = bare = "mute"
    needs = Ability.MUTE

    mute: Switch

    @property
    def ends_something(self) -> bool:
        return self.mute


class Watch(NodeCommand):
    """Asks for the microphone's level. Any bare value will do."""

    name = bare = "watch"
    needs = Ability.LISTEN


class SetLight(NodeCommand):
    name = "light"
    needs = Ability.LIGHT
    bare = "state"

    state: OnOff | None = None
    brightness: Byte | None = None
    color: Rgb | None = None
    effect: Word[str] | None = None

    @property
    def ends_something(self) -> bool:
        return self.state == "OFF"


class PowerOff(NodeCommand):
    """No bare value is enough."""

    name = bare = "power"
    needs = Ability.POWER

    confirm: Annotated[Literal[True], BeforeValidator(lambda given: given is True)]


NODE_COMMANDS: dict[str, type[NodeCommand]] = {
    command.name: command
    for command in (PushToTalk, SetVolume, SetMicGain, SetBrightness, SetMute, Watch, SetLight, PowerOff)
}
