"""The Hermes Agent plugin."""
