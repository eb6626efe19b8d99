"""Any program can show what it is doing. Start `embody run`, open the face, and run this."""

import time

import embody_mqtt

with embody_mqtt.Agent() as agent:
    agent.on_wake(lambda: print("someone called"))
    agent.on_utterance(lambda text: print("someone said", text))
    agent.on_interrupt(lambda: print("someone interrupted"))
    with agent.thinking():
        time.sleep(1)
        with agent.tool("nightly_backup"):
            time.sleep(2)
