"""The embedded default: installs and supervises the pinned programs."""
