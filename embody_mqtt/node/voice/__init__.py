"""Holds only a released import path."""
