"""Work: the change of the chosen task, its review and its merge."""
