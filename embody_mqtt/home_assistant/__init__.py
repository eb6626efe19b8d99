"""Home Assistant: the devices and entities that it discovers. This runs inside Hermes too."""
