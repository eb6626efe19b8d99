"""Opens sound devices by name, at a rate that they take, and finds them again after they were unplugged."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from embody_mqtt.errors import AudioError
from embody_mqtt.node.programs import server_devices

Kind = Literal["input", "output"]

_NOUNS = {"input": "microphone", "output": "speaker"}
# How ALSA's way to a sound server is told which of the server's devices to use.
_SERVER_VARIABLES = {"input": "PULSE_SOURCE", "output": "PULSE_SINK"}

_lock = threading.RLock()
_open_streams: set[object] = set()


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise AudioError("PortAudio is missing; on Debian, sudo apt install libportaudio2") from None
    return sounddevice


def list_devices(kind: Kind) -> list[str]:
    """Raises AudioError."""
    with _lock:
        return [each["name"] for each in _portaudio().query_devices() if each[f"max_{kind}_channels"]]


def find_device(kind: Kind, name: str | None) -> dict[str, Any]:
    """PortAudio's description of it. Raises AudioError."""
    with _lock:
        try:
            return _look_up(kind, name)
        except AudioError:
            if _open_streams:
                raise
        # PortAudio lists devices only when it starts, and a restart would end any open stream.
        _portaudio()._terminate()
        _portaudio()._initialize()
        return _look_up(kind, name)


def _look_up(kind: Kind, name: str | None) -> dict[str, Any]:
    portaudio, names = _portaudio(), list_devices(kind)
    wanted = name and next((each for each in sorted(names, key=len) if name.lower() in each.lower()), None)
    if name and name in server_devices(kind) and "pulse" in names:
        os.environ[_SERVER_VARIABLES[kind]] = name
        wanted = "pulse"
    if wanted or not name:
        with suppress(portaudio.PortAudioError, ValueError):
            return dict(portaudio.query_devices(wanted or None, kind))
    known = ", ".join([*names, *server_devices(kind)])
    raise AudioError(
        f"there is no {_NOUNS[kind]}" + (f" named {name!r}; there are: {known}" if known else "")
    )


@contextmanager
def open_stream(
    kind: Kind, name: str | None, rate: int, callback: Callable[..., None], **options: Any
) -> Iterator[Any]:
    """A mono float32 sounddevice stream, not yet started. Raises AudioError.

    Its `samplerate` is the device's own where the device refuses `rate`.
    """
    portaudio = _portaudio()
    stream_class = portaudio.InputStream if kind == "input" else portaudio.OutputStream
    with _lock:
        device = find_device(kind, name)
        for each in dict.fromkeys((rate, device["default_samplerate"])):
            try:
                stream = stream_class(each, device=device["index"], channels=1, callback=callback, **options)
                break
            except portaudio.PortAudioError as error:
                cause = error.args[0]
        else:
            if not _open_streams:
                portaudio._terminate()
                portaudio._initialize()
            raise AudioError(f"cannot open the {_NOUNS[kind]} {device['name']!r}: {cause}")
        _open_streams.add(stream)
    try:
        yield stream
    finally:
        with _lock:
            _open_streams.discard(stream)
            stream.close()
