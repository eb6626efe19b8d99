"""The peers that the voice is measured against: Wyoming's servers, in an environment of their own."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

ROOT = Path(__file__).parents[1]
ENVIRONMENT = ROOT / ".cache" / "wyoming"

_SET_UP = """
set -euo pipefail
source scripts/setup.sh
[[ -d $1 ]] || uv venv --python "$VENV/bin/python" "$1"
uv pip install --python "$1" wyoming-faster-whisper==3.8.1 faster-whisper==1.2.1 wyoming-piper==2.5.2
"""
_PATIENCE = 120


def program(name: str) -> Path:
    """wyoming-faster-whisper or wyoming-piper, installed on first use."""
    path = ENVIRONMENT / "bin" / name
    if not path.exists():
        subprocess.run(["bash", "-c", _SET_UP, "bash", ENVIRONMENT], cwd=ROOT, check=True)
    return path


@contextmanager
def serving(name: str, *arguments: object) -> Iterator[int]:
    """Run one of the servers, and give its port once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program(name), "--uri", f"tcp://127.0.0.1:{port}", *map(str, arguments)]
    with (ENVIRONMENT / f"{name}.log").open("a") as log, subprocess.Popen(command, stderr=log) as server:
        try:
            deadline = time.monotonic() + _PATIENCE
            while not listens(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{name} did not start; see {log.name}")
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Connection:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def send(self, kind: str, data: dict[str, Any] | None = None, payload: bytes = b"") -> None:
        header = {"type": kind, "data": data or {}, "payload_length": len(payload)}
        self._stream.write(json.dumps(header).encode() + b"\n" + payload)
        self._stream.flush()

    def receive(self, kind: str) -> tuple[dict[str, Any], bytes]:
        """The data and payload of the next event of this kind."""
        while line := self._stream.readline():
            header = json.loads(line)
            data = json.loads(self._stream.read(header.get("data_length") or 0) or "{}")
            payload = self._stream.read(header.get("payload_length") or 0)
            if header["type"] == kind:
                return header.get("data", {}) | data, payload
        raise ConnectionError(f"the server hung up before its {kind} event")


@contextmanager
def connected(port: int) -> Iterator[Connection]:
    with socket.create_connection(("127.0.0.1", port), _PATIENCE) as link, link.makefile("rwb") as stream:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Connection(stream)
