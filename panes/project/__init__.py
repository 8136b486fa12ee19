"""Project: this project's options, every other project, and what it has cost."""
