"""Scenarios, arms, judges and the report."""
