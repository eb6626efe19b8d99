"""Builds a process from its parts, and carries out the commands. It prints nothing."""
