"""A body in one room: its voice, its LEDs and its device controls."""
