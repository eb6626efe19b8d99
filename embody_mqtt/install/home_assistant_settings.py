"""The settings that let one Home Assistant, and nobody else, reach the Wyoming port."""

import re
import socket
from contextlib import suppress
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from embody_mqtt.config import Config
from embody_mqtt.config.wyoming import Wyoming
from embody_mqtt.install.home_assistant_admin import Login
from embody_mqtt.install.home_assistant_record import Job, settings_ledger
from embody_mqtt.install.settings import Setting, leaves
from embody_mqtt.install.steps import InstallError, Step

Ip = IPv4Address | IPv6Address

_OTHERS_MAY_READ = 0o077


class Ends(NamedTuple):
    """This machine's address and Home Assistant's, on the way between them."""

    ours: Ip
    theirs: Ip


def resolve(host: str) -> Ip:
    """IPv4 if it has one, since a home's IPv6 addresses keep changing."""
    try:
        found = [ip_address(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        raise InstallError(f"{host} is no address, and no name that this machine knows") from None
    return min(found, key=lambda each: each.version)


def _is_host(text: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(text))
    return bool(re.fullmatch(r"[\w.-]+", text))


def find_ends(url: str, address: str | None) -> Ends:
    theirs = resolve(urlsplit(url).hostname or "")
    if address:
        if not _is_host(address):
            raise InstallError("--address: write only a name or an IP address; the port is wyoming.port")
        # Only Home Assistant need know the name, as with host.docker.internal.
        with suppress(InstallError):
            return Ends(resolve(address), theirs)
    with socket.socket(
        socket.AF_INET if theirs.version == 4 else socket.AF_INET6, socket.SOCK_DGRAM
    ) as probe:
        # This only picks a route. Nothing is sent.
        probe.connect((str(theirs), 1))
        return Ends(ip_address(probe.getsockname()[0]), theirs)


def port_settings(ends: Ends) -> list[Setting]:
    if ends.ours.is_loopback:
        return [] if ends.ours.version == 4 else [Setting(keys=("wyoming", "host"), value="::1")]
    # Every interface, so that the port still opens when this machine gets a new address.
    everywhere = "0.0.0.0" if ends.ours.version == 4 else "::"
    return list(leaves({"wyoming": {"host": everywhere, "allow": [str(ends.theirs)]}}))


def plan_settings(job: Job, config: Config, path: Path, ends: Ends) -> Wyoming:
    """Returns the section as it will be. A `host` or an `allow` that the user wrote stays."""
    ledger, login = settings_ledger(config.persona.id), job.admin.login
    ledger.require(path, "assist", _login_settings(login))
    ledger.mirror(path, "port", offered := port_settings(ends))
    wyoming = Wyoming.model_validate(ledger.file(path).data["wyoming"])
    if not wyoming.port:
        raise InstallError("wyoming.port is 0, which changes at every start; set a fixed port")
    if not ends.ours.is_loopback:
        is_our_list = all(setting.read(ledger.file(path)) == setting.value for setting in offered[1:])
        _check_way_in(job, wyoming, ends, is_our_list)
    if path.exists() and path.stat().st_mode & _OTHERS_MAY_READ:
        job.plan.steps.append(Step(f"Let only you read {path}", partial(path.chmod, 0o600)))
    job.plan.steps += ledger.steps()
    if ledger.file(path).changed:
        callers = ", ".join(wyoming.allow) or "this machine"
        job.note(f"The address and the token go into {path}, which only you can read.")
        job.note(f"The Wyoming port, {wyoming.place}, serves only {callers}.")
    return wyoming


def _login_settings(login: Login) -> list[Setting]:
    home_assistant = {"url": login.url, "token": login.token.get_secret_value()}
    return list(leaves({"home_assistant": home_assistant, "wyoming": {"enabled": True}}))


def _check_way_in(job: Job, wyoming: Wyoming, ends: Ends, is_our_list: bool) -> None:
    if wyoming.is_loopback:
        raise InstallError(
            f"wyoming.host is {wyoming.host}, which Home Assistant cannot reach; take that line out"
        )
    if is_our_list and ends.theirs.version == 4 and ends.theirs.is_global:
        # Behind a relay such as Home Assistant Cloud, strangers share that address.
        raise InstallError(
            f"{job.admin.login.url} is on the internet, and Wyoming has no login and no encryption;"
            " give --url the address that Home Assistant has at home or on your VPN"
        )
    if not wyoming.admits(str(ends.theirs)):
        job.note(f"Your wyoming.allow is kept, though it does not list {ends.theirs}, the address of --url.")
