"""Reads the mood of a reply."""
