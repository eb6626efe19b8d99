from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.run import FacePort
from embody_mqtt.cli.terminal import tell, typed_lines, until_stopped, wait_for_ever


def demo(port: FacePort = None, config_path: ConfigPath = None) -> None:
    """Show the face playing a recorded Hermes session, then echo what you type. Needs no agent."""
    with until_stopped():
        from embody_mqtt import infer_mood
        from embody_mqtt.cli.parts import PARTS, serving, with_options
        from embody_mqtt.recording.demo import SESSION, demo_config, echo
        from embody_mqtt.recording.format import read_moments
        from embody_mqtt.recording.player import play

        config = demo_config(with_options(load(config_path), face__port=port))
        session = read_moments(SESSION)
        with serving(config, PARTS, demo=True) as body:
            presence = body.presence
            tell("demo", "playing a recorded Hermes session")
            play(session, presence)
            tell("demo", "type a line, and the face says it back; Enter alone plays again; Ctrl-C ends")
            for line in typed_lines():
                if line:
                    mood = infer_mood(line)
                    tell("echo", f"{line} ({mood})")
                    play(echo(line, mood), presence)
                else:
                    play(session, presence)
            wait_for_ever()
