"""What Work shows in place of its tabs while the chosen task is a race."""
