"""A terminal workplace for people who hand coding tasks to agents.

The public surface is the command line, its JSON and its files. Every Python name is internal.
"""

__version__ = "0.1.0"
