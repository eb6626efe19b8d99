"""Home Assistant: the devices and entities that it discovers. All but `api` runs inside Hermes too."""
