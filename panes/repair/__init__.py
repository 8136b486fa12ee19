"""Repair: every check, with its fix."""
