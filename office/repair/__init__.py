"""Checks and their fixes."""
