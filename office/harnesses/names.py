"""The harnesses by name. The registry has the rest, and is too heavy to load for a list of choices."""

HARNESS_NAMES = ("pi", "claude", "codex", "opencode")
