"""Serves the face, and streams the persona to it."""
