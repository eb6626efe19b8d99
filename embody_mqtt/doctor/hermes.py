"""Hermes Agent and our plugin in it."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from embody_mqtt import __version__
from embody_mqtt.agent.trust import may_approve, relies_on_login, why_no_asks
from embody_mqtt.brains.programs import HERMES_CLI, hermes_programs
from embody_mqtt.bus.client import Client
from embody_mqtt.bus.strangers import admits_strangers
from embody_mqtt.config import Config, chosen_config_path, load_config, yaml_text
from embody_mqtt.doctor.broker import reaches
from embody_mqtt.doctor.findings import Finding, Setup, advice, failure, ok
from embody_mqtt.doctor.versions import FIRST_RELEASE, later_keys_in
from embody_mqtt.errors import BrokerError
from embody_mqtt.install import hermes_bundle, hermes_embodiment
from embody_mqtt.install.hermes import PLATFORM_SETTINGS
from embody_mqtt.install.hermes_config import shell_warning
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.yaml_file import YamlFile
from embody_mqtt.protocol import topics


def probe(setup: Setup) -> Iterator[Finding]:
    home = HermesHome.find(setup.hermes_home)
    if other := hermes_programs().get(HERMES_CLI):
        yield advice(
            f"{other} is HermesCLI, not Hermes Agent",
            "It takes no plugin; use `embody run --brain hermescli`.",
        )
    if not home.path.is_dir():
        yield advice(f"not found at {home.path}", "If it lives elsewhere, name its folder with --home.")
        return
    yield ok(f"found at {home.path}")
    install = "embody install hermes"
    if not home.is_this_users:
        install += f" --home {shlex.quote(str(home.path))}"
    if not home.has_plugin() and not home.enables():
        yield advice("the plugin is not installed", f"Run `{install}`.")
        return
    yield _check_copy(home, install)
    if home.enables():
        yield ok("the plugin is enabled")
    else:
        yield failure(f"the plugin is not enabled in {home.config}", f"Run `{install}`.")
    file = YamlFile(home.config)
    if differing := [str(each) for each in PLATFORM_SETTINGS if each.read(file) != each.value]:
        yield failure(f"asks need other values in {home.config}: {', '.join(differing)}", f"Run `{install}`.")
    if hermes_embodiment.is_active(home):
        yield failure(
            "hermes-embodiment is still enabled, and competes for the face's port and the LEDs",
            f"Run `{install} --yes`.",
        )
    yield from _check_destination(home, setup.config, install)
    yield from _check_abilities(setup.config)


def _check_abilities(config: Config) -> Iterator[Finding]:
    """Only the plugin, inside a running Hermes, can see what that Hermes lacks."""
    # The broker's probe tells of a broker that does not answer.
    with suppress(BrokerError), Client(config) as client:
        reports = client.roll_call().members.values()
        for loss, cure in sorted({(lack.loss, lack.cure) for report in reports for lack in report.lacks}):
            yield failure(loss, cure)


def _check_copy(home: HermesHome, install: str) -> Finding:
    cure = f"Run `{install}`, then restart Hermes."
    version = hermes_bundle.version_in(home.plugin())
    if version is None:
        return advice(
            "the plugin has no private copy of embody-mqtt, so it needs one in Hermes's own environment",
            f"Unless you installed it there, run `{install}`.",
        )
    if version != __version__:
        return failure(f"the plugin is version {version}, and this is {__version__}", cure)
    if not hermes_bundle.is_in(home.plugin(), hermes_bundle.build()):
        return advice(f"the plugin is version {version}, but its files differ from this package's", cure)
    return ok(f"the plugin is installed, version {version}")


def _check_destination(home: HermesHome, ours: Config, install: str) -> Iterator[Finding]:
    own_file = home.plugin_config if home.plugin_config.exists() else None
    if not own_file and not home.is_this_users:
        yield advice(
            "the plugin reads the configuration of whoever runs this Hermes, which cannot be checked here",
            f"To give it a file of its own, run `{install} --mqtt-url URL`.",
        )
        return
    theirs, path = load_config(own_file), chosen_config_path(own_file)
    if not own_file and (warning := shell_warning()):
        yield advice(warning, f"To make that last, run `{install} --mqtt-url URL`.")
    yield from _check_keys(home, path, install)
    yield _check_trust(theirs, path)
    written = ours.agent.model_fields_set
    differing = [
        f"agent.{key}" for key, value in ours.agent if key in written and value != getattr(theirs.agent, key)
    ]
    if own_file and home.is_this_users and differing:
        yield advice(
            f"the plugin reads {path}, which differs from your own file in {', '.join(differing)}",
            f"Edit it, or run `{install}` to carry yours over. Then restart Hermes.",
        )
    their_prefix, our_prefix = (topics.prefix(each.mqtt.root, each.persona.id) for each in (theirs, ours))
    if their_prefix != our_prefix:
        yield failure(
            f"the plugin writes under {their_prefix}, and this machine reads {our_prefix}",
            f"Give persona.id and mqtt.root the same values in {path}.",
        )
    elif problem := _why_apart(theirs, ours):
        # From a container, the same broker may have a name that means nothing here.
        judge = failure if home.is_this_users else advice
        yield judge(problem, f"Check mqtt in {path}, or run `{install} --mqtt-url URL`.")
    else:
        yield ok(f"the plugin uses the same broker and persona ({path})")


def _check_keys(home: HermesHome, path: Path, install: str) -> Iterator[Finding]:
    if hermes_bundle.version_in(home.plugin()) != FIRST_RELEASE or not path.exists():
        return
    if keys := later_keys_in(yaml_text.parse(path.read_text(encoding="utf-8-sig"))):
        yield failure(
            f"the plugin cannot start, because version {FIRST_RELEASE} does not know these keys "
            f"in {path}: {', '.join(keys)}",
            f"Run `{install}`, then restart Hermes.",
        )


def _check_trust(theirs: Config, path: Path) -> Finding:
    admits = admits_strangers(theirs.mqtt) if relies_on_login(theirs) else False
    if refusal := why_no_asks(theirs, admits):
        is_the_broker = not why_no_asks(theirs)
        cure = f"Change the broker or {path}" if is_the_broker else f"Edit {path}"
        return advice(refusal, f"{cure}, then restart Hermes.")
    if theirs.agent.allow_approve and not may_approve(theirs, admits):
        return failure(
            "agent.allow_approve has no effect without a broker login", "Run `embody broker init`."
        )
    return ok(f"bodies may ask, and may {'' if may_approve(theirs, admits) else 'not '}approve")


def _why_apart(theirs: Config, ours: Config) -> str | None:
    """One broker may have several names and logins, so where the settings differ, a message decides."""
    if theirs.mqtt == ours.mqtt:
        return None
    there, here = theirs.mqtt.endpoint, ours.mqtt.endpoint
    with ExitStack() as clients:
        try:
            receiver = clients.enter_context(Client(ours))
        except BrokerError:  # The broker's probe has told of this.
            return None if str(there) == str(here) else f"the plugin uses {there}, and this machine {here}"
        try:
            if reaches(clients.enter_context(Client(theirs)), receiver):
                return None
        except BrokerError as error:
            return f"with the plugin's settings, {str(error).partition('; ')[0]}"
    return f"what the plugin sends to {there} does not reach this machine, which listens at {here}"
