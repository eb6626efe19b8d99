"""A browser tab's microphone and speaker. The relay carries their requests and events."""
