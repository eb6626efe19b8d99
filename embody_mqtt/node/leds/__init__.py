"""A strip of LEDs that follows the persona."""
