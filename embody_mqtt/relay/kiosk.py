"""Shows the face on this machine's own screen, and keeps it there."""

import html
import os
import shlex
import shutil
import socket
import subprocess
import threading
from pathlib import Path
from typing import Self

from embody_mqtt.config import Config, state_folder
from embody_mqtt.errors import ConfigError
from embody_mqtt.relay.guard import Guard, address
from embody_mqtt.relay.server import face_link
from embody_mqtt.safe_write import write_atomically

_RETRY_SECONDS = 3
_FLAGS = (
    "--kiosk",
    "--noerrdialogs",
    "--no-first-run",
    "--hide-crash-restore-bubble",
    "--disable-pinch",
    # Or a keyring prompt covers the face.
    "--password-store=basic",
    "--autoplay-policy=no-user-gesture-required",
)


def find_browser() -> str:
    """Raises ConfigError."""
    if program := shutil.which("chromium") or shutil.which("chromium-browser"):
        return program
    raise ConfigError("the kiosk needs Chromium; on Raspberry Pi OS, sudo apt install chromium")


def _desktop() -> dict[str, str]:
    """A service starts before the desktop, and is not told where it is."""
    sockets = sorted(Path(os.environ.get("XDG_RUNTIME_DIR", os.devnull)).glob("wayland-[0-9]"))
    return {**({"WAYLAND_DISPLAY": sockets[0].name} if sockets else {}), **os.environ}


def _private_way_to(link: str, profile: Path) -> str:
    """Every user of the machine can read a command line, and the link's token can approve."""
    text = f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">'
    try:
        write_atomically(page := state_folder() / "kiosk.html", text, 0o600)
    except ConfigError:
        # The state folder may be read-only, which the browser's own cannot be.
        write_atomically(page := profile.absolute() / "kiosk.html", text, 0o600)
    return page.as_uri()


class Kiosk:
    """Opens the browser once the relay listens, and again whenever it ends."""

    def __init__(self, config: Config) -> None:
        face, kiosk = config.face, config.face.kiosk
        literal = address(face.host)
        self._address = ("localhost" if literal and literal.is_unspecified else face.host, face.port)
        link = face_link(face, *self._address, Guard(config).token)
        if kiosk.command:
            words = shlex.split(kiosk.command)
            self._argv = [word.replace("{url}", link) for word in words] + [link] * (
                "{url}" not in kiosk.command
            )
        else:
            self._argv = [
                find_browser(),
                *_FLAGS,
                f"--user-data-dir={kiosk.user_data_dir.expanduser()}",
                _private_way_to(link, kiosk.user_data_dir.expanduser()),
            ]
        if not shutil.which(self._argv[0]):
            raise ConfigError(f"face.kiosk.command: there is no program {self._argv[0]}")
        self._face = face
        self._is_ours = not kiosk.command
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="embody-kiosk", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join(1)

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                socket.create_connection(self._address, _RETRY_SECONDS).close()
            except OSError:
                pass
            else:
                self._browse()
            self._closed.wait(_RETRY_SECONDS)

    def _trust(self) -> list[str]:
        """Nobody is there to accept a warning. Asked once the relay listens, as it makes the certificate."""
        if not (self._is_ours and self._face.serves_https):
            return []
        from embody_mqtt.relay.certificate import key_pin

        pin = key_pin(self._face)
        return [f"--ignore-certificate-errors-spki-list={pin}"] if pin else []

    def _browse(self) -> None:
        environment = _desktop()
        wayland = ["--ozone-platform=wayland"] * (self._is_ours and "WAYLAND_DISPLAY" in environment)
        browser = subprocess.Popen(
            [*self._argv, *wayland, *self._trust()],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while browser.poll() is None:
            if self._closed.wait(1):
                browser.terminate()
                return
        # A launcher hands the page to a browser that is already open, and ends at once. Once is enough.
        if browser.returncode == 0:
            self._closed.set()
