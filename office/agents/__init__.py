"""Agents, their roles and skills, and the bundle that a run reads."""
