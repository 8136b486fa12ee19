"""From usage to money, and budgets."""
