name: embody-mqtt
version: 0.2.0
description: Gives the agent a body in the home. Publishes its state, mood and tool over MQTT.
