"""The programs that agents run in. What is particular to one stands in its own module."""

# The registry has the rest, and is too heavy to load for a list of choices.
NAMES = ("pi", "claude", "codex", "opencode")
