"""The ways in which a room's sound comes and goes. Each is a source and a sink."""
