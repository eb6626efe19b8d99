"""Where frames go. Opening an output and writing to it may block, and may raise."""

import os
import socket
import struct
import sys
from functools import lru_cache
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Protocol

from embody_mqtt.config.leds import Leds

_KERNEL_BUFFER = Path("/sys/module/spidev/parameters/bufsiz")
_USUAL_BUFFER = 4096
# The driver spends a byte on each bit, and 64 on the pause at either end.
_SPI_BYTES_A_COLOUR = 8
_SPI_PAUSE_BYTES = 128

_DDP_VERSION, _DDP_PUSH, _DDP_RGB, _DDP_DISPLAY = 0x40, 0x01, 0x0B, 1
_DDP_BYTES = 480 * 3


class Output(Protocol):
    def write(self, frame: bytes) -> None: ...
    def close(self) -> None: ...


def uses_spi(leds: Leds) -> bool:
    return leds.backend in ("auto", "pironman", "spi")


def why_not(leds: Leds) -> str | None:
    """Why there is no point in trying this output."""
    if leds.backend == "off":
        return "leds.backend is off"
    if not uses_spi(leds):
        return None
    if leds.backend == "auto" and not leds.device.exists():
        return f"there is no {leds.device}; to see them here, set leds.backend to terminal"
    needed = leds.count * len(leds.pixel_order) * _SPI_BYTES_A_COLOUR + _SPI_PAUSE_BYTES
    if needed > _spi_buffer():
        return (
            f"{leds.count} pixels need {needed} bytes, and SPI takes {_spi_buffer()} at once; add "
            f"spidev.bufsiz={1 << needed.bit_length()} to /boot/firmware/cmdline.txt, and reboot"
        )
    return None if find_spec("neopixel_spi") else "install the extra `pi`"


def place(leds: Leds) -> str:
    return (
        str(leds.device)
        if uses_spi(leds)
        else f"{leds.host}:{leds.port}"
        if leds.backend == "wled"
        else "this terminal"
    )


def open_output(leds: Leds) -> Output:
    return Spi(leds) if uses_spi(leds) else Wled(leds) if leds.backend == "wled" else Terminal()


def _spi_buffer() -> int:
    return int(_KERNEL_BUFFER.read_text()) if _KERNEL_BUFFER.exists() else _USUAL_BUFFER


def _pixels(frame: bytes) -> list[tuple[int, int, int]]:
    return list(struct.iter_unpack("BBB", frame))


class _Bus:
    """What the driver needs of a bus. Blinka's own opens the GPIO chip too, which fails on some Pis."""

    def try_lock(self) -> bool:
        return True

    def unlock(self) -> None:
        pass

    def configure(self, baudrate: int, **_: int) -> None:
        self.frequency = baudrate

    def write(self, data: bytes) -> None:
        self.waveform = bytes(data)


class Spi:
    def __init__(self, leds: Leds) -> None:
        # Blinka would offer to install packages on the terminal.
        os.environ.setdefault("BLINKA_SKIP_DEPENDENCY_CHECK", "1")
        from Adafruit_PureIO.spi import SPI
        from neopixel_spi import NeoPixel_SPI

        self._bus = _Bus()
        self._strip = NeoPixel_SPI(
            self._bus, leds.count, pixel_order=leds.pixel_order.upper(), auto_write=False
        )
        # The driver works bit by bit, which is most of a frame's cost, and frames repeat.
        self._waveform_of = lru_cache(maxsize=1024)(self._encode)
        self._device = SPI(str(leds.device))
        # Otherwise it splits a long frame, and the gap ends the frame early.
        self._device.chunk_size = _spi_buffer()

    def write(self, frame: bytes) -> None:
        self._device.writebytes(self._waveform_of(frame), max_speed_hz=self._bus.frequency)

    def close(self) -> None:
        os.close(self._device.handle)

    def _encode(self, frame: bytes) -> bytes:
        self._strip[:] = _pixels(frame)
        self._strip.show()
        return self._bus.waveform


class Wled:
    """DDP over UDP. WLED returns to its own effect when the frames stop."""

    def __init__(self, leds: Leds) -> None:
        family, kind, _, _, address = socket.getaddrinfo(leds.host, leds.port, type=socket.SOCK_DGRAM)[0]
        self._socket = socket.socket(family, kind)
        self._sequence = cycle(range(1, 16))
        try:
            self._socket.connect(address)
        except OSError:
            self._socket.close()
            raise

    def write(self, frame: bytes) -> None:
        for offset in range(0, len(frame), _DDP_BYTES):
            data = frame[offset : offset + _DDP_BYTES]
            flags = _DDP_VERSION | (_DDP_PUSH if offset + _DDP_BYTES >= len(frame) else 0)
            header = struct.pack(
                ">BBBBIH", flags, next(self._sequence), _DDP_RGB, _DDP_DISPLAY, offset, len(data)
            )
            self._socket.send(header + data)

    def close(self) -> None:
        self._socket.close()


class Terminal:
    def write(self, frame: bytes) -> None:
        # A screen applies its own gamma, so ours is undone.
        shown = bytes(round(255 * (value / 255) ** 0.45) for value in frame)
        dots = "".join("\x1b[38;2;{};{};{}m●".format(*pixel) for pixel in _pixels(shown))
        # Wrapping is off while it draws, or a long strip would scroll the screen.
        sys.stdout.write(f"\x1b[?7l{dots}\x1b[0m\x1b[?7h\r")
        sys.stdout.flush()

    def close(self) -> None:
        print("\x1b[K", end="", flush=True)
