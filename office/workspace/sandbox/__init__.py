"""Confining agents, set-up steps and checks."""
