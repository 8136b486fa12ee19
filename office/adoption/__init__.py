"""From a folder to a project."""
