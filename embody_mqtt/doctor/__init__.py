"""Probes of a real installation, each failure with its cure."""
