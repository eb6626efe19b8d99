"""Plans for setting the persona up in Home Assistant through its API, and for undoing that."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from wyoming.info import Describe, Info

from embody_mqtt.config import Config, chosen_config_path
from embody_mqtt.config.wyoming import Wyoming
from embody_mqtt.errors import ConfigError
from embody_mqtt.install import hermes_bundle
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.home_assistant import plan_switch
from embody_mqtt.install.home_assistant_admin import Admin
from embody_mqtt.install.home_assistant_blueprints import plan_blueprints, plan_no_blueprints
from embody_mqtt.install.home_assistant_dashboard import plan_dashboard, plan_no_dashboard
from embody_mqtt.install.home_assistant_pipeline import plan_no_pipeline, plan_pipeline
from embody_mqtt.install.home_assistant_record import Address, Job, Record, record_path, settings_ledger
from embody_mqtt.install.home_assistant_service import Offer, WyomingEntry, plan_no_service
from embody_mqtt.install.home_assistant_settings import find_ends, plan_settings, resolve
from embody_mqtt.install.steps import Plan, Step
from embody_mqtt.transports.wyoming.connection import Connection
from embody_mqtt.transports.wyoming.server import Server


def plan_setup(
    admin: Admin, config: Config, config_path: Path | None, info: Info, address: str | None
) -> Plan:
    """`info` is what the port will offer. `address` is this machine, as Home Assistant reaches it."""
    job = _job(admin, config)
    if job.record.url not in ("", admin.login.url):
        job.note(
            f"The last install was for {job.record.url}. If that is another house, remove the persona there."
        )
    ends = find_ends(admin.login.url, address)
    wyoming = plan_settings(job, config, chosen_config_path(config_path).absolute(), ends)
    switch = plan_switch(config_path, enabled=True)
    job.plan.steps += switch.steps
    job.plan.notes += switch.notes
    host = address or (str(ends.ours) if resolve(wyoming.host).is_unspecified else wyoming.host)
    offered = {"stt": info.asr, "conversation": info.handle, "tts": info.tts}
    platforms = frozenset(platform for platform, programs in offered.items() if programs)
    offer = Offer(
        config.persona.name, platforms, Address(host, wyoming.port), partial(_described, wyoming, info)
    )
    entry = WyomingEntry(job, offer)
    entry.plan()
    plan_pipeline(job, config, entry)
    plan_blueprints(job)
    plan_dashboard(job, config)
    hermes = HermesHome.find()
    if hermes.has_plugin() and not hermes_bundle.is_in(hermes.plugin(), hermes_bundle.build()):
        # An older one refuses a file that has the `wyoming` section.
        job.note("Hermes's plugin is out of date. Run `embody install hermes` before you restart Hermes.")
    return job.plan


def plan_teardown(admin: Admin | None, config: Config) -> Plan:
    """Without an `admin`, only this machine's settings are restored."""
    plan = Plan()
    if admin:
        job = _job(admin, config)
        for plan_part in (plan_no_dashboard, plan_no_blueprints, plan_no_pipeline, plan_no_service):
            plan_part(job)
        plan = job.plan
        plan.steps.append(Step(f"Remove {job.path}", job.path.unlink))
    ledger = settings_ledger(config.persona.id)
    if ledger.path.exists():
        ledger.undo_all()
        plan.steps += [*ledger.steps(), Step(f"Remove {ledger.path}", ledger.path.unlink)]
    return plan


def _job(admin: Admin, config: Config) -> Job:
    path = record_path(config.persona.id)
    return Job(admin, path, Record.read(path))


@contextmanager
def _described(settings: Wyoming, info: Info) -> Iterator[None]:
    """Home Assistant adds only a service that answers, and `embody run` may not serve the port yet."""

    def answer(connection: Connection) -> None:
        while Describe.is_type(connection.receive().type):
            connection.send(info)

    with ExitStack() as serving:
        try:
            serving.enter_context(Server(settings, answer))
        except ConfigError as error:
            if getattr(error.__cause__, "errno", None) != errno.EADDRINUSE:
                raise
        yield
