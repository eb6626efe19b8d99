"""Plans for putting the plugin into a Hermes home, and for taking it out."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from embody_mqtt import __version__
from embody_mqtt.brains.programs import HERMES_CLI, hermes_programs
from embody_mqtt.characters.portrait import lacks_portraits, portraits_for
from embody_mqtt.config import chosen_config_path, load_config
from embody_mqtt.errors import ConfigError
from embody_mqtt.install import hermes_bundle, hermes_config, hermes_embodiment
from embody_mqtt.install.hermes_home import DISABLED, ENABLED, PLUGIN, HermesHome
from embody_mqtt.install.ledger import Ledger
from embody_mqtt.install.settings import leaves, listed, unlisted
from embody_mqtt.install.steps import InstallError, Plan, Step
from embody_mqtt.safe_write import DRAFT

# For our platform alone: replies stream, nothing else is sent, and only our slash commands pass.
PLATFORM_SETTINGS = tuple(
    leaves(
        {
            "display": {
                "platforms": {
                    "embody": {"streaming": True, "tool_progress": "off", "long_running_notifications": False}
                }
            },
            "platforms": {
                "embody": {
                    "gateway_restart_notification": False,
                    "extra": {"allow_admin_from": ["nobody"], "user_allowed_commands": ["stop", "new"]},
                }
            },
        }
    )
)
# All that the plugin needs in Hermes's config.yaml. Each row is installed, recorded and undone.
HERMES_SETTINGS = (listed(*ENABLED, item=PLUGIN), unlisted(*DISABLED, item=PLUGIN), *PLATFORM_SETTINGS)


@contextmanager
def _naming_unreadable_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InstallError(f"{error.filename}: cannot read it ({error.strerror})") from None


@_naming_unreadable_files()
def plan_install(
    folder: Path | None = None,
    *,
    mqtt_url: str | None = None,
    config_path: Path | None = None,
    may_disable_embodiment: Callable[[], bool] = lambda: False,
) -> Plan:
    home, plan = HermesHome.find(folder), Plan()
    if not home.path.is_dir() and (folder is None or home.path.exists()):
        if list(hermes_programs()) == [HERMES_CLI]:
            raise InstallError(
                "your `hermes` is HermesCLI, which takes no plugin; use `embody run --brain hermescli`"
            )
        raise InstallError(f"no Hermes home at {home.path}; run `hermes` once, or name it with --home")
    if not home.config.exists():
        plan.notes.append(f"{home.path} had no config.yaml. Check that Hermes uses this folder.")

    plan.steps += _clearing_drafts(home)
    bundle = hermes_bundle.build()
    if not hermes_bundle.is_in(home.plugin(), bundle):
        swap = partial(hermes_bundle.swap_in, home.plugin(), bundle)
        plan.steps.append(Step(f"Put the plugin, version {__version__}, in {home.plugin()}", swap))

    ledger = _ledger(home)
    _configure_plugin(plan, ledger, home, mqtt_url, config_path)
    ledger.require(home.config, "plugin", HERMES_SETTINGS)
    if hermes_embodiment.is_active(home):
        if may_disable_embodiment():
            hermes_embodiment.disable(ledger, home)
        else:
            plan.notes.append(
                "hermes-embodiment stays enabled, and will compete for the face's port and the LEDs. "
                "To disable it, repeat this command with --yes."
            )
    plan.steps += ledger.steps()
    if plan.steps:
        plan.notes.append(
            "Bodies can ask Hermes, which has a shell, unless you set `agent.allow_ask: false`. "
            "They cannot approve a command unless you set agent.allow_approve."
        )
    plan.steps += _drawing_portraits(home, config_path)
    is_anothers = os.geteuid() == 0 and home.path.exists() and home.path.stat().st_uid != 0
    if is_anothers and (plan.steps or _owned_by_root(home)):
        plan.steps.append(Step(f"Give the new files to the owner of {home.path}", partial(_hand_over, home)))
    return plan


@_naming_unreadable_files()
def plan_uninstall(folder: Path | None = None) -> Plan:
    home = HermesHome.find(folder)
    ledger = _ledger(home)
    ledger.undo_all()
    plan = Plan(_clearing_drafts(home) + ledger.steps())
    if hermes_bundle.is_there(home.plugin()):
        plan.steps.append(Step(f"Remove {home.plugin()}", partial(hermes_bundle.remove, home.plugin())))
    # The record goes last, so that an uninstall that was cut short can be repeated.
    copies = [home.our_folder / name for name in hermes_config.TLS_COPIES.values()]
    for path in (*copies, ledger.path):
        if path.exists():
            plan.steps.append(Step(f"Remove {path}", path.unlink))
    if home.our_folder.is_dir() and not home.our_folder.is_symlink():
        going = {ledger.path, *copies, *_drafts(home), *ledger.removed_files()}
        if going.issuperset(home.our_folder.iterdir()):
            plan.steps.append(Step(f"Remove {home.our_folder}", home.our_folder.rmdir))
    if ledger.file(home.plugin_config).data:
        plan.notes.append(f"{home.plugin_config} stays, with only the settings that you wrote.")
    return plan


def _ledger(home: HermesHome) -> Ledger:
    return Ledger(home.our_folder / "installed.json", root=home.path)


def _drafts(home: HermesHome) -> list[Path]:
    """What a run that was killed left in the folders that only an installer writes to."""
    return [draft for folder in (home.plugin().parent, home.our_folder) for draft in folder.glob(f"{DRAFT}*")]


def _clearing_drafts(home: HermesHome) -> list[Step]:
    return [
        Step(f"Remove the unfinished {each}", partial(hermes_bundle.remove, each)) for each in _drafts(home)
    ]


def _drawing_portraits(home: HermesHome, config_path: Path | None) -> list[Step]:
    """The plugin cannot draw them, and some households have no `embody run` to do it."""
    try:
        config = load_config(home.plugin_config if home.plugin_config.exists() else config_path)
    except ConfigError:
        # The plugin reports its own bad configuration, and this run may be the one that mends it.
        return []
    if not (home.is_this_users and lacks_portraits(config)):
        return []
    return [Step(f"Draw the portraits of {config.face.theme}", partial(portraits_for, config))]


def _configure_plugin(
    plan: Plan, ledger: Ledger, home: HermesHome, mqtt_url: str | None, config_path: Path | None
) -> None:
    machine = load_config(config_path)
    inherited = hermes_embodiment.read_settings(plan, home)
    if home.is_this_users:
        imported = hermes_embodiment.import_settings(
            ledger, chosen_config_path(config_path).absolute(), inherited
        )
        if mqtt_url is not None or config_path or home.plugin_config.exists():
            hermes_config.carry_over(plan, ledger, home, machine, mqtt_url, imported)
        elif warning := hermes_config.shell_warning():
            plan.notes.append(f"{warning}. To make that last, repeat this command with --mqtt-url.")
    else:
        # Someone else's Hermes changes nothing outside its own folder.
        hermes_config.carry_over(plan, ledger, home, machine, mqtt_url, [])
        hermes_embodiment.import_settings(ledger, home.plugin_config, hermes_config.for_the_agent(inherited))


def _hand_over(home: HermesHome) -> None:
    """A container's volume is often written with sudo, and its Hermes must read the private files."""
    owner = home.path.stat()
    for path in _owned_by_root(home):
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _owned_by_root(home: HermesHome) -> list[Path]:
    trees = [tree for tree in (home.plugin(), home.our_folder) if not tree.is_symlink()]
    inside = [path for tree in trees for path in tree.rglob("*")]
    paths = (home.config, home.plugin().parent, *trees, *inside)
    return [path for path in paths if path.exists() and path.lstat().st_uid == 0]
