"""The words that every body shares."""

from enum import StrEnum


class State(StrEnum):
    """What the persona is doing, highest priority first."""

    LISTENING = "listening"
    SPEAKING = "speaking"
    WAITING = "waiting"
    WORKING = "working"
    THINKING = "thinking"
    ERROR = "error"
    SLEEPING = "sleeping"
    IDLE = "idle"
    AWAY = "away"


class Mood(StrEnum):
    NEUTRAL = "neutral"
    HAPPY = "happy"
    EXCITED = "excited"
    LOVING = "loving"
    PLAYFUL = "playful"
    CURIOUS = "curious"
    SAD = "sad"
    SURPRISED = "surprised"
    CONCERNED = "concerned"


class Expression(StrEnum):
    IDLE = "idle"
    LISTENING = "listening"
    THINKING = "thinking"
    SPEAKING = "speaking"
    ALERT = "alert"
    SLEEPING = "sleeping"
    HAPPY = "happy"
    SAD = "sad"
    LOVING = "loving"
    SHOCKED = "shocked"
    ANGRY = "angry"
    MAD = "mad"
    FRUSTRATED = "frustrated"
    SILLY = "silly"
    GOOFY = "goofy"
    EXASPERATED = "exasperated"


class Zone(StrEnum):
    """Where, or how, the face was touched."""

    NOSE = "nose"
    FOREHEAD = "forehead"
    CHEEK = "cheek"
    CHEEK_LEFT = "cheek_left"
    CHEEK_RIGHT = "cheek_right"
    GLASSES = "glasses"
    EYE = "eye"
    EYE_LEFT = "eye_left"
    EYE_RIGHT = "eye_right"
    DOUBLE_TAP = "double_tap"


class Ability(StrEnum):
    """What a member can do for the others. Reports may list more than these."""

    ASK = "ask"
    # It routes what comes on `cmd/hear`.
    HEAR = "hear"
    # Its route reaches Home Assistant, so it routes in preference to the others.
    HOME = "home"
    SPEAK = "speak"
    # A face has offered its browser's voice.
    BROWSER_VOICE = "browser_voice"
    LISTEN = "listen"
    LIGHT = "light"
    VOLUME = "volume"
    MIC_GAIN = "mic_gain"
    MUTE = "mute"
    BRIGHTNESS = "brightness"
    POWER = "power"


# An empty retained payload deletes a topic, so "nothing" needs a word.
NONE = "none"
ONLINE = "online"
OFFLINE = "offline"
# As the `node` of `cmd/say` or `cmd/show`, it means every room.
ALL_NODES = "all"
