"""Finds and checks characters and pets, and draws their portraits."""
