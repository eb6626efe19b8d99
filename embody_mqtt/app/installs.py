"""The plans of `embody install` and `embody uninstall` that need more than the installer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from embody_mqtt.bus.client import Client
from embody_mqtt.config import load_config
from embody_mqtt.errors import BrokerError
from embody_mqtt.install.home_assistant import plan_removal, plan_switch
from embody_mqtt.install.startup import plan_kiosk
from embody_mqtt.install.steps import InstallError, Plan


def plan_working_kiosk(config_path: Path | None) -> Plan:
    """Fails now, and not unseen at the next boot, if there is no browser."""
    from embody_mqtt.relay.kiosk import find_browser

    if not load_config(config_path).face.kiosk.command:
        find_browser()
    return plan_kiosk(config_path, is_wanted=True)


@contextmanager
def plan_home_assistant(
    config_path: Path | None, url: str, token: str | None, ask_token: Callable[[], str], address: str | None
) -> Iterator[Plan]:
    """Its steps need Home Assistant, so carry it out inside the block."""
    from embody_mqtt.app.rooms import why_no_voice
    from embody_mqtt.install.home_assistant_admin import choose_login, open_admin
    from embody_mqtt.install.home_assistant_setup import plan_setup
    from embody_mqtt.transports.wyoming.info import describe

    config = load_config(config_path)
    cause = why_no_voice(config)
    info = describe(
        config, hears=config.voice_input.enabled and not cause, speaks=config.voice.enabled and not cause
    )
    with open_admin(choose_login(config, url, token, ask_token)) as admin:
        plan = plan_setup(admin, config, config_path, info, address)
        if cause:
            plan.notes.append(f"Assist gets the agent, but no recogniser and no voice: {cause}.")
        yield plan


@contextmanager
def plan_no_home_assistant(
    config_path: Path | None,
    url: str | None = None,
    token: str | None = None,
    ask_token: Callable[[], str] = str,
) -> Iterator[Plan]:
    """Its steps need the broker and Home Assistant, so carry it out inside the block."""
    from embody_mqtt.install.home_assistant_admin import choose_login, open_admin
    from embody_mqtt.install.home_assistant_record import Record, record_path
    from embody_mqtt.install.home_assistant_setup import plan_teardown

    config, admin = load_config(config_path), None
    with ExitStack() as opened:
        if (path := record_path(config.persona.id)).exists():
            login = choose_login(config, url or Record.read(path).url, token, ask_token)
            try:
                admin = opened.enter_context(open_admin(login))
            except InstallError as error:
                raise InstallError(
                    f"{error}. If that Home Assistant is gone for good, delete {path}"
                ) from None
        plan = plan_teardown(admin, config)
        was_set_up = bool(plan.steps)
        switch = plan_switch(config_path, enabled=False)
        plan.steps += switch.steps
        plan.notes += switch.notes
        try:
            plan.steps += plan_removal(config, opened.enter_context(Client(config)))
        except BrokerError as error:
            # Assist works without a broker that Home Assistant shares, so its removal must too.
            if not was_set_up:
                raise
            plan.notes.append(f"Any MQTT entities stay until you repeat this with the broker up: {error}.")
        if was_set_up:
            plan.notes.append("Restart `embody run`, which serves the Wyoming port until then.")
        yield plan
