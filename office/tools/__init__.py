"""The declared tools that agents call."""
