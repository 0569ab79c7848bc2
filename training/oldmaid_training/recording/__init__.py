"""Decisions and replays as data."""
