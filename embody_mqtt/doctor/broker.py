"""The broker, and who is on it."""

import secrets
import socket
import threading
from collections.abc import Iterator

from pydantic import SecretStr

from embody_mqtt.agent.trust import relies_on_login
from embody_mqtt.bus.client import Attendance, Client
from embody_mqtt.bus.strangers import admits_strangers
from embody_mqtt.doctor.findings import Finding, Setup, advice, failure, ok
from embody_mqtt.doctor.versions import judge_members
from embody_mqtt.errors import BrokerError
from embody_mqtt.install.mosquitto import LOGINS
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.report import Rank

_ECHO_SECONDS = 2
# Only today's mosquitto/acl allows it. Raise the number in both places when a role gains a topic.
_RULES_TOPIC = "/embody-rules/2/{login}"


def probe(setup: Setup) -> Iterator[Finding]:
    mqtt = setup.config.mqtt
    endpoint = mqtt.endpoint
    if mqtt.embedded and not is_listening(endpoint.host, endpoint.port):
        yield advice(f"the embedded broker is not running at {endpoint}", "Start it with `embody run`.")
        return
    try:
        with Client(setup.config) as client:
            login = f"the login of {endpoint.username}" if endpoint.username else "us without a login"
            yield ok(f"{endpoint} accepts {login}")
            if not reaches(client, client):
                yield failure(
                    f"a message sent to {client.whole(topics.ROLL)} never came back",
                    f"Let this login read and write {client.whole('#')} in the broker's ACL.",
                )
                return
            yield ok(f"a message sent under {client.prefix} came back")
            if not mqtt.embedded:
                yield _check_strangers(client)
            if endpoint.username in LOGINS:
                yield _check_rules(client, endpoint.username)
            attendance = client.roll_call()
            yield from _judge(attendance)
            yield from judge_members(attendance.members)
    except BrokerError as error:
        yield failure_of(error)


def reaches(sender: Client, receiver: Client, topic: str = topics.ROLL) -> bool:
    """A broker acknowledges what its ACL drops, so only a message that arrives proves anything."""
    # Every role that reads the persona may call the roll, and a roll call changes nothing.
    mark, arrived = f"doctor-{secrets.token_hex(4)}".encode(), threading.Event()
    receiver.on(topic, lambda _, payload: arrived.set() if payload == mark else None)
    sender.publish(topic, mark)
    return arrived.wait(_ECHO_SECONDS)


def _check_rules(client: Client, login: str) -> Finding:
    """The ACL's file may be on another machine, and only Mosquitto's own user can read it."""
    if reaches(client, client, _RULES_TOPIC.format(login=login)):
        return ok("the broker's rules are up to date")
    return advice(
        "the broker's rules are not those of this version, so it may silently drop newer topics, "
        "such as those of timers and of tabs as rooms",
        'Where the broker runs, repeat `sudo "$(command -v embody)" broker init` and restart Mosquitto. '
        "It keeps the passwords and your own rules.",
    )


def _check_strangers(ours: Client) -> Finding:
    admits = admits_strangers(ours.config.mqtt)
    if admits is None:
        return advice(
            "the broker gave no clear answer to a client with no login, so no login counts on it",
            "See the broker's log. If it does refuse such clients, set agent.trust_anonymous_broker.",
        )
    if not admits:
        return ok("the broker refuses clients with no login")
    if _lets_anyone_ask(ours):
        text = "the broker lets clients with no login ask the agent, which has a shell"
    else:
        text = "the broker lets in clients with no login"
    if relies_on_login(ours.config):
        text += "; our login counts for nothing there, so an agent that uses it refuses asks and approvals"
    cure = "Turn anonymous access off; `embody broker init` sets up logins."
    if not ours.config.agent.trust_anonymous_broker:
        cure += " Or, if you trust the whole network, set agent.trust_anonymous_broker."
    return advice(text, cure)


def _lets_anyone_ask(ours: Client) -> bool:
    """Tried with an empty ask, which every agent ignores."""
    mqtt, topic, arrived = ours.config.mqtt, topics.command(Ask.name), threading.Event()
    no_login = dict.fromkeys(("username", "password", "cert_file", "key_file"))
    nameless = mqtt.model_copy(update={"url": SecretStr(str(mqtt.endpoint)), **no_login})
    ours.on(topic, lambda _, payload: None if payload else arrived.set())
    try:
        with Client(ours.config.model_copy(update={"mqtt": nameless})) as stranger:
            stranger.publish(topic, "")
    except BrokerError:
        return False
    return arrived.wait(_ECHO_SECONDS)


def is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), _ECHO_SECONDS).close()
    except OSError:
        return False
    return True


def failure_of(error: BrokerError) -> Finding:
    """Most of these errors end with their own cure."""
    cause, _, cure = str(error).partition("; ")
    cure = cure or "check that the broker is running, and that mqtt.url names it"
    return failure(cause, f"{cure[0].upper()}{cure[1:]}.")


def _judge(attendance: Attendance) -> Iterator[Finding]:
    reports = attendance.members
    if attendance.snapshot:
        yield ok(f"a director answers; the state is {attendance.snapshot.state}")
    elif able := sorted(name for name, report in reports.items() if report.rank > Rank.NEVER):
        yield failure(
            f"no director answers, though {', '.join(able)} could be one",
            "Let its login write the director's topics, or set `director: false` in its configuration.",
        )
    else:
        yield advice("no director answers", "Start `embody run`, or Hermes with the plugin.")
    if agents := sorted(name for name, report in reports.items() if report.is_agent):
        yield ok(f"an agent is connected: {', '.join(agents)}")
    else:
        yield advice("no agent is connected", "Start Hermes with the plugin, and send it a message.")
