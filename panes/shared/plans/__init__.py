"""Asking for a plan, and deciding on one."""
