"""Agents: who is at work, every run, and its log."""
