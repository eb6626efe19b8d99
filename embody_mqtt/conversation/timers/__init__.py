"""Timers, alarms and reminders: keeping them, and ringing."""
