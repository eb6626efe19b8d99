"""Mosquitto's configuration and ACL. This file lets the wheel carry the folder."""
