"""The plugin's own configuration file, for a Hermes that cannot read this user's."""

from functools import partial
from pathlib import Path

from embody_mqtt.config import Config, Endpoint
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.ledger import Ledger
from embody_mqtt.install.settings import Keys, Setting, leaves, look_up
from embody_mqtt.install.startup import overrides_in_shell
from embody_mqtt.install.steps import InstallError, Plan, Step
from embody_mqtt.safe_write import write_atomically

# What an agent needs besides the broker. Any agent may become the director, which publishes the look.
_AGENT_KEYS = (
    ("mqtt", "root"),
    ("persona",),
    ("agent",),
    *(("home_assistant", key) for key in ("enabled", "discovery_prefix", "last_reply")),
    ("voice", "speak_platforms"),
    ("voice", "block"),
    ("voice", "language"),
    ("leds", "states"),
    ("leds", "moods"),
    ("face", "theme"),
    ("face", "mood_hold"),
)
# Names that a user would not choose, as `uninstall` removes these files.
TLS_COPIES = {"ca_file": "copied-ca.pem", "cert_file": "copied-cert.pem", "key_file": "copied-key.pem"}
_URL = ("mqtt", "url")
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def shell_warning() -> str | None:
    """A gateway that runs as a service has none of this shell's variables."""
    names = overrides_in_shell("EMBODY_CONFIG")
    return f"Hermes follows {', '.join(names)} only if it starts from this shell" if names else None


def chosen_settings(config: Config) -> list[Setting]:
    """Those that differ from the defaults. Secrets come out masked."""
    defaults = list(leaves(Config().model_dump(mode="json")))
    return [setting for setting in leaves(config.model_dump(mode="json")) if setting not in defaults]


def under(sections: tuple[Keys, ...], setting: Setting) -> bool:
    return any(setting.keys[: len(keys)] == keys for keys in sections)


def for_the_agent(settings: list[Setting]) -> list[Setting]:
    return [setting for keys in _AGENT_KEYS for setting in settings if under((keys,), setting)]


def carry_over(
    plan: Plan, ledger: Ledger, home: HermesHome, machine: Config, url: str | None, imported: list[Setting]
) -> None:
    """Bring the plugin's file up to date with this machine's, except where the user has edited it."""
    path = home.plugin_config
    endpoint = _settle_url(ledger, path, machine, url)
    mqtt: dict[str, str | None] = {}
    if machine.mqtt.endpoint.username and not endpoint.username:
        mqtt |= {"username": machine.mqtt.endpoint.username, "password": machine.mqtt.endpoint.password}
        plan.notes.append(
            "The plugin uses this machine's broker login. To give the agent its own, put it in --mqtt-url."
        )
    for key, name in TLS_COPIES.items():
        if endpoint.tls and (source := getattr(machine.mqtt, key)):
            mqtt[key] = name
            plan.steps += _copying(source, path.with_name(name))
    settings = [*leaves({"mqtt": mqtt}), *for_the_agent(chosen_settings(machine) + imported)]
    ledger.mirror(path, "carried", settings)
    plan.notes.append(f"The plugin reads {path}. After a change to your own file, repeat this command.")
    plan.notes += _rights_kept(ledger, path, machine)
    if endpoint.host in _LOOPBACK and not home.is_this_users:
        plan.notes.append(
            f"The plugin will look for the broker at {endpoint}, which is Hermes's own machine. "
            "From a container or another machine, name the broker with --mqtt-url."
        )


def _rights_kept(ledger: Ledger, path: Path, machine: Config) -> list[str]:
    """An edit to the plugin's file wins, which must not go unsaid where it grants more than this machine."""
    notes = []
    for right in ("allow_ask", "allow_approve"):
        written = look_up(ledger.file(path).data, ("agent", right))
        granted = getattr(Config().agent, right) if written is None else written
        if (
            not getattr(machine.agent, right)
            and granted
            and str(granted).lower() not in ("false", "no", "off")
        ):
            notes.append(
                f"agent.{right} is off in your file, but the plugin keeps it. Turn it off in {path}."
            )
    return notes


def _settle_url(ledger: Ledger, path: Path, machine: Config, url: str | None) -> Endpoint:
    """A URL that was given once stays until another is given."""
    if url is not None:
        _parse(url, "--mqtt-url")
        ledger.require(path, "given url", [Setting(keys=_URL, value=url.strip())])
    else:
        # An empty URL stands for the embedded broker. It also makes sure that the file exists.
        address = "" if machine.mqtt.embedded else str(machine.mqtt.endpoint)
        ledger.offer(path, "carried url", [Setting(keys=_URL, value=address)])
    settled = look_up(ledger.file(path).data, _URL)
    return _parse(str(settled), f"{path}: mqtt.url") if settled else Config().mqtt.endpoint


def _parse(url: str, source: str) -> Endpoint:
    try:
        endpoint = Endpoint.parse(url)
    except ValueError as error:
        raise InstallError(f"{source}: {error}") from None
    if endpoint.password and not endpoint.username:
        raise InstallError(f"{source}: there is a password but no user; write mqtt://user:password@host")
    return endpoint


def _copying(source: Path, copy: Path) -> list[Step]:
    # PEM is ASCII, but the comments around it may be in any encoding.
    text = source.read_text(encoding="ascii", errors="ignore")
    if copy.exists() and copy.read_bytes() == text.encode():
        return []
    return [Step(f"Copy {source} to {copy}", partial(write_atomically, copy, text))]
