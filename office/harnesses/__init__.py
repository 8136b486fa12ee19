"""The programs that agents run in. What is particular to one stands in its own module."""

NAMES = ("pi", "claude")  # The registry has the rest, and is too heavy to load for a list of choices.
