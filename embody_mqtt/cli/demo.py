from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.run import FacePort, tell_what_runs
from embody_mqtt.cli.terminal import tell, typed_lines, until_stopped, wait_for_ever
from embody_mqtt.errors import PayloadError
from embody_mqtt.printable import printable


def demo(port: FacePort = None, config_path: ConfigPath = None) -> None:
    """Show the face playing a recorded Hermes session, then echo what you type. Needs no agent."""
    with until_stopped():
        from embody_mqtt.app.options import with_options
        from embody_mqtt.app.parts import PARTS
        from embody_mqtt.app.playing import demonstrating
        from embody_mqtt.app.serving import serving
        from embody_mqtt.brains.catalogue import found_here
        from embody_mqtt.recording.demo import demo_config

        config = demo_config(with_options(load(config_path), face__port=port))
        with (
            serving(config, PARTS, demo=True) as running,
            demonstrating(config, lambda said: tell("echo", printable(said))) as session,
        ):
            tell_what_runs(running)
            tell("demo", "playing a recorded Hermes session")
            session.play()
            tell("demo", "type a line, and the face says it back; Enter alone plays again; Ctrl-C ends")
            found = ", ".join(found_here()) or "none, but `embody install hermes` connects Hermes"
            tell("brains", f"found here, for `embody run --brain NAME`: {found}")
            for line in typed_lines():
                try:
                    session.ask(line) if line else session.play()
                except PayloadError as error:
                    tell("echo", str(error))
            wait_for_ever()
