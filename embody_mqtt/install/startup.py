"""Plans for starting the body with the machine: a user's service, and the desktop's kiosk."""

import os
import plistlib
import shlex
import sys
from functools import partial
from pathlib import Path

from embody_mqtt.config import default_config_path
from embody_mqtt.config.folders import named_config_path
from embody_mqtt.install.steps import InstallError, Plan, Step
from embody_mqtt.node.programs import output_of
from embody_mqtt.safe_write import back_up, write_atomically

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


def _user_folder() -> Path:
    return default_config_path().parents[1]


def _service_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
    return _user_folder() / "systemd" / "user" / _SERVICE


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


def _tell_manager(plan: Plan, *commands: str) -> None:
    """Where no service manager answers, as over some remote shells, the user gets the commands."""

    def run(command: str) -> None:
        if output_of(*shlex.split(command), seconds=30) is None:
            raise InstallError(f"`{command}` failed; run it yourself to see why")

    if output_of("systemctl", "--user", "show-environment") is None:
        plan.notes.append(f"In your own login, run: {' && '.join(commands)}")
    else:
        plan.steps += [Step(f"Run {command}", partial(run, command)) for command in commands]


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
    if plan.steps:
        _tell_manager(plan, *commands)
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
        _tell_manager(plan, stop)
        plan.steps.append(Step(f"Remove {path}", path.unlink))
    return plan


def plan_kiosk(config: Path | None, *, is_wanted: bool) -> Plan:
    path = _user_folder() / "labwc" / "autostart"
    if not is_wanted and not path.exists():
        return Plan()
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    lines = [line for line in lines if not line.endswith(_KIOSK_MARK)]
    if is_wanted:
        lines.append(f"{shlex.join(own_command('kiosk', config))} & {_KIOSK_MARK}")
    if not lines:
        return Plan([Step(f"Remove {path}", path.unlink)])
    plan = Plan(writing(path, "".join(f"{line}\n" for line in lines)))
    if is_wanted:
        plan.notes.append("To keep the screen on, turn off Screen Blanking in `sudo raspi-config`.")
    return plan
