"""The sound and the frames of a recording. Everything here raises PayloadError."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.chat import files, pictures
from embody_mqtt.chat.files import File
from embody_mqtt.errors import PayloadError

if TYPE_CHECKING:
    from av.container import InputContainer

MOST_MINUTES = 30
FRAMES = 4

_FRAME_SIDE = 768
_BITS_A_SECOND = 32_000


def sound_of(path: Path) -> Samples:
    """Empty if it has no sound track."""
    pieces, length = [np.zeros(0, np.float32)], 0
    with _opened(path) as recording:
        from av import AudioResampler

        resampler = AudioResampler("flt", "mono", RATE)
        for frame in recording.decode(audio=0) if recording.streams.audio else ():
            for each in resampler.resample(frame):
                pieces.append(each.to_ndarray()[0])
                length += each.samples
            # A file need not state its length, or state it truly.
            _check_length(path, length / RATE)
        if length:
            pieces += [each.to_ndarray()[0] for each in resampler.resample(None)]
    return np.concatenate(pieces)


def as_mp3(path: Path, samples: Samples, most_bytes: int) -> File | None:
    """None if it would not fit. MP3 is small, and every model that hears takes it."""
    import av

    if len(samples) / RATE * _BITS_A_SECOND / 8 > most_bytes:
        return None
    frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
    frame.rate = RATE
    with av.open(content := BytesIO(), "w", "mp3") as output:
        stream = output.add_stream("mp3", RATE, layout="mono", bit_rate=_BITS_A_SECOND)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    file = File(files.name_of(path.with_suffix(".mp3")), "audio/mpeg", content.getvalue())
    return file if len(file.content) <= most_bytes else None


def frames_of(path: Path) -> list[File]:
    """The middles of equal parts, since a video often begins and ends in black."""
    with _opened(path) as recording:
        if not recording.streams.video:
            raise PayloadError(f"{path}: there is no video in it; send sound with /audio")
        stream = recording.streams.video[0]
        # Counted, because a browser's or a camera's recording may not state its length.
        packets = [(each.pts, each.dts, each.is_keyframe) for each in recording.demux(stream)]
        times = sorted(pts for pts, _, _ in packets if pts is not None)
        keyframes = [(pts, dts) for pts, dts, is_keyframe in packets if is_keyframe and pts is not None]
        if not times or not stream.time_base:
            raise PayloadError(f"{path}: it has no frames with a time")
        _check_length(path, float((times[-1] - times[0]) * stream.time_base))
        found = []
        wanted = {times[len(times) * (2 * part + 1) // (2 * FRAMES)] for part in range(FRAMES)}
        for number, time in enumerate(sorted(wanted), 1):
            # A transport stream has no index, and would seek past the keyframe that this frame builds on.
            start = max(
                (pts if dts is None else dts for pts, dts in keyframes if pts <= time), default=times[0]
            )
            recording.seek(start, stream=stream)
            if frame := next((each for each in recording.decode(stream) if (each.pts or 0) >= time), None):
                # A phone stores an upright video on its side.
                image = frame.to_image().rotate(frame.rotation, expand=True)  # type: ignore[no-untyped-call]
                seconds = float((time - times[0]) * stream.time_base)
                found.append(pictures.as_jpeg(f"frame-{number}-at-{seconds:.0f}s", image, _FRAME_SIDE))
    if not found:
        raise PayloadError(f"{path}: none of its frames can be read")
    return found


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MOST_MINUTES * 60:
        raise PayloadError(f"{path}: it is longer than {MOST_MINUTES} minutes")


@contextmanager
def _opened(path: Path) -> Iterator["InputContainer"]:
    try:
        import av
    except ImportError:
        raise PayloadError(f"{path}: to read sound and video, install the extra `voice`") from None
    with files.opened(path) as file:
        try:
            # A playlist could otherwise make FFmpeg open other files and addresses.
            with av.open(file, "r", container_options={"protocol_whitelist": "none"}) as recording:
                _check_length(path, (recording.duration or 0) / av.time_base)
                yield recording
        except (av.FFmpegError, OSError, ValueError):
            raise PayloadError(f"{path}: it is damaged, or no sound or video in a known format") from None
