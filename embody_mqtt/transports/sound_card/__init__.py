"""This machine's microphone and speaker."""
