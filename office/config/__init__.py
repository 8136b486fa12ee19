"""The .harness/ files and the user's settings."""
