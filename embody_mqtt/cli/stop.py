from embody_mqtt.cli.options import ConfigPath, NodeId, load


def stop(node: NodeId = None, config_path: ConfigPath = None) -> None:
    """End the speech, and the turn that a body started."""
    from embody_mqtt.bus.client import Client
    from embody_mqtt.protocol.commands import Stop

    command = Stop.of({"node": node})
    with Client(load(config_path)) as client:
        client.send(command)
