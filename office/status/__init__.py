"""The one answer: a task's state, why, and what can be done with it."""
