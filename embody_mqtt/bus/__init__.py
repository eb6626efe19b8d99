"""Connections to the broker, and membership of a persona."""
