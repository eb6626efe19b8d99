"""Stand-ins for LED hardware, at the outermost edge: the SPI system call, and WLED's port."""

import ctypes
import socket
import struct
import threading
import time
from contextlib import contextmanager
from unittest.mock import patch

from Adafruit_PureIO import spi


@contextmanager
def spi_wire():
    """Yields a list that gets the time, the bytes and the clock rate of each transfer."""
    transfers = []

    def ioctl(_handle, request, argument):
        if request == spi.SPI._IOC_MESSAGE:
            address, _, length, hertz, *_ = struct.unpack(spi.SPI._IOC_TRANSFER_FORMAT, argument)
            transfers.append((time.perf_counter(), ctypes.string_at(address, length), hertz))

    with patch.object(spi, "ioctl", ioctl):
        yield transfers


def as_a_ws2812_reads(transfer):
    """By the width of each pulse. Returns red, green and blue for each pixel on the wire."""
    _, data, hertz = transfer
    line = "".join(f"{byte:08b}" for byte in data)
    widths = [len(pulse) / hertz * 1e9 for pulse in line.split("0") if pulse]
    assert all(220 <= width <= 380 or 580 <= width <= 1000 for width in widths) and line.startswith("0" * 400)
    values = int("".join("01"[width > 500] for width in widths), 2).to_bytes(len(widths) // 8)
    return [(red, green, blue) for green, red, blue in struct.iter_unpack("BBB", values)]


class Wled:
    """`frames` holds each whole frame that was pushed."""

    def __init__(self, port=0):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", port))
        self.port, self.frames = self.socket.getsockname()[1], []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        frame = b""
        while packet := self.socket.recv(2048):
            flags, sequence, kind, target, offset, length = struct.unpack(">BBBBIH", packet[:10])
            assert (flags >> 6, kind, target, length) == (
                1,
                0x0B,
                1,
                len(packet) - 10,
            ) and 1 <= sequence <= 15
            frame = frame[:offset] + packet[10:]
            if flags & 1:
                self.frames.append(list(struct.iter_unpack("BBB", frame)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.sendto(b"", self.socket.getsockname())
