"""Runs the system's own small programs."""

import os
import subprocess


def output_of(*argv: str, seconds: float = 3) -> str | None:
    """None if the program is missing, fails or hangs."""
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
            env={**os.environ, "LC_ALL": "C"},
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout


def server_devices(kind: str) -> list[str]:
    """The sinks (`output`) or sources (`input`) of PulseAudio or PipeWire, by name."""
    listing = output_of("pactl", "list", "short", "sinks" if kind == "output" else "sources") or ""
    return [line.split("\t")[1] for line in listing.splitlines()]
