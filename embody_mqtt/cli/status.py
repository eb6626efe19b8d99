import json
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import tell
from embody_mqtt.printable import printable


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    config_path: ConfigPath = None,
) -> None:
    """Show what the persona is doing now, and who is connected."""
    from embody_mqtt.bus.addressees import agents_among
    from embody_mqtt.bus.client import Client
    from embody_mqtt.protocol.vocabulary import OFFLINE, ONLINE

    config = load(config_path)
    with Client(config) as client:
        attendance = client.roll_call()
    snapshot, members = attendance.snapshot, dict(sorted(attendance.members.items()))
    agents = agents_among(members)
    if as_json:
        document = {
            "persona": config.persona.id,
            "status": ONLINE if snapshot else OFFLINE,
            "snapshot": snapshot and snapshot.model_dump(mode="json"),
            "agents": [each.model_dump(mode="json") for each in agents],
            "members": {
                member_id: report.model_dump(mode="json", exclude={"stamp", "holdings"})
                for member_id, report in members.items()
            },
        }
        print(json.dumps(document))
        return
    tell("persona", f"{config.persona.name} ({config.persona.id})")
    tell("broker", str(config.mqtt.endpoint))
    tell("status", ONLINE if snapshot else f"{OFFLINE}: start `embody run`, or Hermes with the plugin")
    if snapshot:
        for field in ("state", "mood", "tool", "label"):
            tell(field, getattr(snapshot, field))
        tell("sleep", "ON" if snapshot.sleep else "OFF")
    for agent in agents:
        notes = (agent.state, agent.needs_person and "needs you", not agent.takes_asks and "takes no asks")
        tell("agent", f"{printable(agent.name)} ({', '.join(note for note in notes if note)})")
    for member_id, report in members.items():
        role = f"node {report.node}" if report.node else report.kind
        room = report.room_name and printable(report.room_name)
        tell("member", f"{member_id} ({', '.join(filter(None, (role, room, report.state)))})")
