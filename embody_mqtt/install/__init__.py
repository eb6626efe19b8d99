"""Wires embody-mqtt into other programs, and takes it out again."""
