from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.run import FacePort
from embody_mqtt.cli.terminal import tell, typed_lines, until_stopped, wait_for_ever
from embody_mqtt.errors import PayloadError
from embody_mqtt.printable import printable


def demo(port: FacePort = None, config_path: ConfigPath = None) -> None:
    """Show the face playing a recorded Hermes session, then echo what you type. Needs no agent."""
    with until_stopped():
        from embody_mqtt.app.parts import PARTS, serving, with_options
        from embody_mqtt.brains.catalogue import found_here
        from embody_mqtt.protocol import topics
        from embody_mqtt.protocol.commands import Ask
        from embody_mqtt.protocol.messages import Reply
        from embody_mqtt.recording.demo import SESSION, demo_config
        from embody_mqtt.recording.format import read_moments
        from embody_mqtt.recording.player import play

        def show(_topic: str, reply: Reply) -> None:
            if said := reply.text or reply.error:
                tell("echo", printable(said))

        config = demo_config(with_options(load(config_path), face__port=port))
        session = read_moments(SESSION)
        with serving(config, PARTS, demo=True) as process:
            process.member.on_message(topics.REPLY, Reply, show)
            tell("demo", "playing a recorded Hermes session")
            play(session, process.member)
            tell("demo", "type a line, and the face says it back; Enter alone plays again; Ctrl-C ends")
            found = ", ".join(found_here()) or "none, but `embody install hermes` connects Hermes"
            tell("brains", f"found here, for `embody run --brain NAME`: {found}")
            for line in typed_lines():
                try:
                    process.member.send(Ask.of({"text": line})) if line else play(session, process.member)
                except PayloadError as error:
                    tell("echo", str(error))
            wait_for_ever()
