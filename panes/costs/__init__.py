"""Costs: tokens, money and budgets."""
