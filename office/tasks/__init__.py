"""A task's state and life: file, take, tell, cancel, hold."""
