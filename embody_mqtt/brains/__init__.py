"""Agents other than Hermes."""
