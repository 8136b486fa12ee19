"""The one background process of a project."""
