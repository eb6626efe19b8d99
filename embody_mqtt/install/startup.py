"""Plans for starting the body with the machine: a user's service, and the desktop's kiosk."""

import os
import plistlib
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from embody_mqtt.config import default_config_path
from embody_mqtt.config.folders import named_config_path
from embody_mqtt.install.steps import InstallError, Plan, Step
from embody_mqtt.node.programs import output_of
from embody_mqtt.safe_write import back_up, backups, write_atomically

_UNIT = """\
[Unit]
Description=embody-mqtt, a body for an AI agent
After=pipewire.service pipewire-pulse.service
StartLimitIntervalSec=0

[Service]
Environment={path}
ExecStart={command}
Restart=always
RestartSec=3
TimeoutStopSec=10

[Install]
WantedBy=default.target
"""
_SERVICE = "embody.service"
_LABEL = "embody-mqtt"
_KIOSK_MARK = "# embody install kiosk"
_OUR_KIOSK_LINE = re.compile(rf"(?m)^.*{_KIOSK_MARK}\r?$\n?")
_OVERRIDES = ("EMBODY_MQTT_URL", "EMBODY_PERSONA")
# By their endings, since a program that is the brain may read any service's key.
_KEY_ENDINGS = ("_API_KEY", "_OPENAI_KEY")


def overrides_in_shell(*others: str) -> list[str]:
    """Those that are set. EMBODY_CONFIG is not among them, as `own_command` carries it."""
    return [name for name in (*others, *_OVERRIDES) if os.environ.get(name)]


def own_command(name: str, config: Path | None) -> list[str]:
    """As this installation runs it, whatever the PATH and the working folder."""
    named = named_config_path(config)
    return [
        sys.executable,
        "-m",
        "embody_mqtt",
        name,
        *(["--config", str(named.absolute())] if named else []),
    ]


def writing(path: Path, text: str, mode: int | None = 0o644) -> list[Step]:
    if not path.exists():
        return [Step(f"Create {path}", partial(write_atomically, path, text, mode))]
    if path.read_bytes() == text.encode():
        return []
    return [
        Step(f"Back up {path}", partial(back_up, path)),
        Step(f"Edit {path}", partial(write_atomically, path, text)),
    ]


def earlier_texts(path: Path) -> Iterator[str]:
    """What the file held at each backup, the newest first. An uninstall learns there what was the user's."""
    for backup in backups(path):
        with suppress(OSError, UnicodeDecodeError):
            yield backup.read_bytes().decode()


def _user_folder() -> Path:
    return default_config_path().parents[1]


def _service_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
    return _user_folder() / "systemd" / "user" / _SERVICE


def _unfinished_mark() -> Path:
    """It exists while the service manager may not yet agree with the service's file."""
    return _service_file().with_name(f".{_LABEL}.unfinished")


def _for_systemd(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _unit(argv: list[str], search_path: str) -> str:
    # systemd expands variables in a command, and only there.
    command = " ".join(_for_systemd(word.replace("$", "$$")) for word in argv)
    return _UNIT.format(command=command, path=_for_systemd(f"PATH={search_path}"))


def _search_path() -> str:
    """A service's own has none of the user's folders. A relative one would mean another place there."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path())) or os.defpath


def _unseen_by_a_service() -> list[str]:
    notes = []
    if names := overrides_in_shell():
        notes.append(f"A service does not see {' or '.join(names)}; put the value in the configuration.")
    if keys := sorted(name for name, value in os.environ.items() if value and name.endswith(_KEY_ENDINGS)):
        notes.append(
            f"A service does not see {' or '.join(keys)}; put a key that it needs in the configuration, as "
            "brain.api_key, stt.api_key or voice.api_key. A program that is the brain needs its own login."
        )
    return notes


def _tell_manager(plan: Plan, *commands: str) -> list[Step]:
    """Where no service manager answers, as over some remote shells, the user gets the commands."""

    def run(command: str) -> None:
        if output_of(*shlex.split(command), seconds=30) is None:
            raise InstallError(f"`{command}` failed; run it yourself to see why")

    if output_of("systemctl", "--user", "show-environment") is None:
        plan.notes.append(f"In your own login, run: {' && '.join(commands)}")
        return []
    return [Step(f"Run {command}", partial(run, command)) for command in commands]


def _marked(steps: list[Step]) -> list[Step]:
    mark = _unfinished_mark()
    return [
        Step(f"Create {mark}", partial(write_atomically, mark, "")),
        *steps,
        Step(f"Remove {mark}", mark.unlink),
    ]


def plan_service(config: Path | None) -> Plan:
    argv, path = own_command("run", config), _service_file()
    if sys.platform == "darwin":
        agent = {
            "Label": _LABEL,
            "ProgramArguments": argv,
            "RunAtLoad": True,
            "KeepAlive": True,
            "EnvironmentVariables": {"PATH": _search_path()},
        }
        plan = Plan(writing(path, plistlib.dumps(agent).decode()))
        commands = [f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}"]
    else:
        plan = Plan(writing(path, _unit(argv, _search_path())))
        commands = [
            f"systemctl --user {each}"
            for each in ("daemon-reload", f"enable {_SERVICE}", f"restart {_SERVICE}")
        ]
        plan.notes.append("To start it at boot, before you log in, run: loginctl enable-linger")
    telling = _tell_manager(plan, *commands)
    if telling and (plan.steps or _unfinished_mark().exists()):
        plan.steps = _marked(plan.steps + telling)
    plan.notes += _unseen_by_a_service()
    return plan


def plan_no_service() -> Plan:
    plan, path = Plan(), _service_file()
    if path.exists():
        stop = (
            f"launchctl bootout gui/{os.getuid()}/{_LABEL}"
            if sys.platform == "darwin"
            else f"systemctl --user disable --now {_SERVICE}"
        )
        plan.steps = _marked([*_tell_manager(plan, stop), Step(f"Remove {path}", path.unlink)])
    elif (mark := _unfinished_mark()).exists():
        plan.steps.append(Step(f"Remove {mark}", mark.unlink))
    return plan


def plan_kiosk(config: Path | None, *, is_wanted: bool) -> Plan:
    path = _user_folder() / "labwc" / "autostart"
    try:
        text = path.read_bytes().decode() if path.exists() else ""
    except OSError as error:
        raise InstallError(f"{path}: cannot read it ({error.strerror})") from None
    except UnicodeDecodeError:
        raise InstallError(f"{path}: save the file as UTF-8") from None
    theirs = _OUR_KIOSK_LINE.sub("", text)
    if is_wanted:
        line = f"{shlex.join(own_command('kiosk', config))} & {_KIOSK_MARK}\n"
        note = "To keep the screen on, turn off Screen Blanking in `sudo raspi-config`."
        return Plan(writing(path, _ended(theirs) + line), [note])
    if theirs == text:
        return Plan()
    original = next((each for each in earlier_texts(path) if _KIOSK_MARK not in each), None)
    if original is not None and _ended(original) == theirs:
        return Plan(writing(path, original))
    return Plan(writing(path, theirs) if theirs else [Step(f"Remove {path}", path.unlink)])


def _ended(text: str) -> str:
    return text + "\n" if text and not text.endswith("\n") else text
