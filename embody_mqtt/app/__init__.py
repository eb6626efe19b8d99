"""Builds a process from its parts."""
