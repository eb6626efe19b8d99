"""Set up Mosquitto with a login for each role, and point this machine at it."""

import os
import pwd
import re
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from embody_mqtt.config import Config, Endpoint, default_config_path, load_config
from embody_mqtt.config.folders import named_config_path
from embody_mqtt.config.yaml_text import quote_colours
from embody_mqtt.errors import BrokerError
from embody_mqtt.install.mosquitto_files import SYSTEM_FOLDER, Listeners, acl_text, conf_text
from embody_mqtt.install.yaml_file import YamlFile
from embody_mqtt.safe_write import Owner, back_up, write_atomically

OWN_LOGIN = "embody"
LOGINS = {
    OWN_LOGIN: "this machine, and any other that runs a whole body",
    "agent": "Hermes on another machine: embody install hermes --mqtt-url URL",
    "node": "a machine with only LEDs or a voice",
    "controller": "scripts, or a machine with only a face (set director: false there)",
    "homeassistant": "Home Assistant's MQTT integration",
    "companion": "a pocket device",
    "mirror": "anything that only watches",
}
# Mosquitto will not start with two of these, or they would undo the logins.
_RIVAL_SETTING = re.compile(
    r"(?m)^\s*(password_file|acl_file|(?:allow_anonymous|per_listener_settings)(?= +true))\s"
)


class _Unfinished(BaseModel):
    """What a run still owes. It is on disk until the run has shown its passwords."""

    format: Literal[1] = 1
    # Nobody may have seen the passwords of these.
    logins: list[str] = []
    # The configuration file and its folders, where the run makes them. Under sudo they start as root's.
    made: list[Path] = []


class Setup:
    """Making one checks everything and writes nothing. Raises EmbodyError.

    `options` are the fields of `Listeners` to change; the rest stay as an earlier run left them.
    """

    def __init__(
        self, folder: Path, config_path: Path | None, options: Mapping[str, Any], reset: Collection[str] = ()
    ) -> None:
        self._folder = folder.absolute()
        self._conf = self._folder / "conf.d" / "embody.conf"
        self._acl = self._folder / "embody.acl"
        self._password_file = self._folder / "embody.passwords"
        self._unfinished_file = self._folder / "embody.unfinished"
        self._listeners = replace(Listeners.found_in(_read(self._conf)), **options)
        self._check_request(reset)
        self._check_other_settings()

        self._config = YamlFile(named_config_path(config_path) or _own_config_path(), quote_colours)
        config = load_config(self._config.path) if self._config.path.exists() else Config()
        self._trusts_loopback = config.face.trust_loopback
        self._mqtt, self._discovery_prefix = config.mqtt, config.home_assistant.discovery_prefix
        self._unfinished = self._read_unfinished()
        reset = {*reset, *self._unfinished.logins}
        entries = (line.partition(":") for line in _read(self._password_file).splitlines())
        self._kept = {user: hashed for user, _, hashed in entries if hashed and user not in reset}
        self._passwords = {user: secrets.token_hex(16) for user in LOGINS if user not in self._kept}
        self._guard_face()
        self._point_config()

    def describe(self) -> list[str]:
        """What `apply` would do."""
        paths = [path for path, text in self._texts().items() if text != _read(path)]
        paths += [self._password_file] if self._passwords else []
        paths += [self._config.path] if self._config.changed else []
        logins = [f"Would make passwords for {', '.join(self._passwords)}"] if self._passwords else []
        return [*(f"Would write {path}" for path in paths), *logins] or ["Nothing to change"]

    def apply(self, tell: Callable[[list[str]], object] = list) -> list[str]:
        """Returns what to tell the user, the new passwords included.

        Until `tell` has taken those lines, the run is unfinished, and a repeat makes the passwords again.
        """
        if not os.access(_nearest_existing(self._folder), os.W_OK):
            raise BrokerError(f"cannot write in {self._folder}; run this with sudo, or choose a --dir")
        hashes = _hashed(self._passwords) if self._passwords else ""
        path, owed = self._config.path.absolute(), self._unfinished.made
        made = [each for each in (path, *path.parents) if each in owed or not each.exists()]
        if self._passwords:
            unfinished = _Unfinished(logins=list(self._passwords), made=made)
            write_atomically(self._unfinished_file, unfinished.model_dump_json() + "\n")
        # Mosquitto's configuration comes last, so that it never names a file that failed to be written.
        told = self._save_config(made)
        texts = self._texts()
        # Mosquitto reads the ACL and the passwords as its own user.
        told += _save(self._acl, texts[self._acl], 0o600, _broker_user())
        if hashes:
            kept = "".join(f"{user}:{hashed}\n" for user, hashed in self._kept.items())
            told += _save(self._password_file, kept + hashes, 0o600, _broker_user())
        told += _save(self._conf, texts[self._conf], 0o644)
        lines = told or ["Nothing to change"]
        for paragraph in (self._logins(), self._about_the_face(), self._next_steps()):
            lines += ["", *paragraph]
        tell(lines)
        self._unfinished_file.unlink(missing_ok=True)
        return lines

    def _read_unfinished(self) -> _Unfinished:
        try:
            return _Unfinished.model_validate_json(_read(self._unfinished_file) or "{}")
        except ValidationError:
            raise BrokerError(
                f"{self._unfinished_file}: damaged, or from a newer embody; upgrade, or delete it"
            ) from None

    def _texts(self) -> dict[Path, str]:
        return {
            self._acl: acl_text(self._mqtt.root, self._discovery_prefix, _read(self._acl)),
            self._conf: conf_text(self._folder, self._listeners),
        }

    def _check_request(self, reset: Collection[str]) -> None:
        if unknown := set(reset) - set(LOGINS):
            raise BrokerError(f"there is no login {min(unknown)!r}; the logins are {', '.join(LOGINS)}")
        if not shutil.which("mosquitto_passwd"):
            raise BrokerError("Mosquitto is not installed; on Debian, run: sudo apt install mosquitto")
        wanted = self._listeners
        if wanted.bind and not re.fullmatch(r"[\w.:-]+", wanted.bind):
            raise BrokerError("--bind takes one address of this machine, such as 192.168.1.20")
        if bool(wanted.cert) != bool(wanted.key):
            raise BrokerError("TLS needs both --cert and --key")
        if wanted.cert:
            if wanted.port == wanted.tls_port:
                raise BrokerError("--port and --tls-port must differ")
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(wanted.cert, wanted.key, password="")
            except OSError:
                raise BrokerError(
                    f"{wanted.cert} and {wanted.key} must be a readable PEM certificate and its plain key"
                ) from None

    def _check_other_settings(self) -> None:
        ports = f"{self._listeners.port}|{self._listeners.public_port}"
        for path in [self._folder / "mosquitto.conf", *sorted(self._conf.parent.glob("*.conf"))]:
            text = "" if path == self._conf else _read(path)
            if rival := _RIVAL_SETTING.search(text) or re.search(
                rf"(?m)^\s*((?:listener|port) +(?:{ports}))\b", text
            ):
                raise BrokerError(
                    f"{path} already sets {rival[1]}; remove that line, or add the roles to your own "
                    "set-up as docs/broker.md shows"
                )

    def _guard_face(self) -> None:
        """The face would lend this machine's login to every local program. A later choice to do so stays."""
        face = self._config.section("face")
        if face.get("trust_loopback") is None or self._mqtt.username != OWN_LOGIN:
            face["trust_loopback"] = self._trusts_loopback = False

    def _about_the_face(self) -> list[str]:
        if self._trusts_loopback:
            return [
                "face.trust_loopback is true, so every user and program on this machine can use its login",
                "through the face, and ask your agent. Set it to false to make them bring the face's token.",
            ]
        return [
            "face.trust_loopback is false, so the face needs its token on this machine too.",
            "Open the whole link that `embody run` prints, once in each browser. Give scripts the token.",
        ]

    def _point_config(self) -> None:
        written = self._config.section("mqtt")
        if OWN_LOGIN in self._passwords:
            written.update(username=OWN_LOGIN, password=self._passwords[OWN_LOGIN])
        elif (written.get("username"), bool(written.get("password"))) != (OWN_LOGIN, True):
            raise BrokerError(
                f"the login {OWN_LOGIN} exists, but {self._config.path} lacks it; set mqtt.username and "
                f"mqtt.password there, or make a new password with --reset {OWN_LOGIN}"
            )
        written["url"] = str(Endpoint(self._listeners.local_host, self._listeners.port))
        for of_another_broker in ("ca_file", "cert_file", "key_file"):
            written.pop(of_another_broker, None)

    def _save_config(self, made: list[Path]) -> list[str]:
        told = [_wrote(self._config.path, self._config.save(mode=0o600))] if self._config.changed else []
        if user := _sudo_user():
            for each in made:
                os.chown(each, user.pw_uid, user.pw_gid, follow_symlinks=False)
        return told

    def _logins(self) -> list[str]:
        listeners = self._listeners
        host = listeners.address or f"{socket.gethostname().partition('.')[0]}.local"
        address = str(Endpoint(host, listeners.public_port, tls=bool(listeners.cert)))
        lines = ["Logins. A password is shown only once; --reset NAME makes a new one."]
        for user, purpose in LOGINS.items():
            if user == OWN_LOGIN:
                login = f"the password is in {self._config.path}"
            elif user in self._passwords:
                login = address.replace("://", f"://{user}:{self._passwords[user]}@")
            else:
                login = "unchanged"
            lines += [f"  {user}, for {purpose}", f"    {login}"]
        return lines

    def _next_steps(self) -> list[str]:
        steps = []
        main = self._folder / "mosquitto.conf"
        if self._listeners.key:
            steps.append(f"Let the user mosquitto read {self._listeners.cert} and {self._listeners.key}")
        if main.exists() and not re.search(r"(?m)^\s*include_dir .*conf\.d/?\s*$", _read(main)):
            steps.append(f"Add this line to {main}: include_dir {self._conf.parent}")
        if self._folder == SYSTEM_FOLDER:
            steps.append("Restart Mosquitto: sudo systemctl restart mosquitto")
        else:
            steps.append(f"Start or restart Mosquitto: mosquitto -c {main if main.exists() else self._conf}")
        if os.environ.get("EMBODY_MQTT_URL"):
            steps.append("Unset EMBODY_MQTT_URL, which overrides the new mqtt.url")
        return [*steps, "Then restart `embody run` and your agent, and check with `embody doctor`"]


def _save(path: Path, text: str, mode: int, owner: Owner | None = None) -> list[str]:
    if text == _read(path):
        return []
    backup = back_up(path) if path.exists() else None
    write_atomically(path, text, mode, owner)
    return [_wrote(path, backup)]


def _wrote(path: Path, backup: Path | None) -> str:
    return f"Wrote {path}" + (f" (the old one is {backup.name})" if backup else "")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise BrokerError(
            f"cannot read {path} ({error.strerror}); run this with sudo, or choose a --dir"
        ) from None


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())


def _hashed(passwords: Mapping[str, str]) -> str:
    """Lines for the password file. They go through a private file, since any user can read argv."""
    with tempfile.TemporaryDirectory() as private:
        draft = Path(private, "passwords")
        write_atomically(draft, "".join(f"{user}:{password}\n" for user, password in passwords.items()))
        done = subprocess.run(["mosquitto_passwd", "-U", draft], capture_output=True, check=False)
        if done.returncode:
            raise BrokerError(f"mosquitto_passwd failed with status {done.returncode}; reinstall Mosquitto")
        return draft.read_text(encoding="utf-8")


def _broker_user() -> Owner | None:
    """Started as root, Mosquitto becomes this user before it reads the passwords."""
    try:
        user = pwd.getpwnam("mosquitto")
    except KeyError:
        return None
    return user.pw_uid, user.pw_gid


def _sudo_user() -> pwd.struct_passwd | None:
    uid = os.environ.get("SUDO_UID")
    return pwd.getpwuid(int(uid)) if uid and os.geteuid() == 0 else None


def _own_config_path() -> Path:
    """Under sudo, the file of the person who typed the command: `embody run` will run as them."""
    user = _sudo_user()
    return default_config_path(Path(user.pw_dir) if user else None)
