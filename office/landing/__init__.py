"""The queue, moving the base, and what happens to it outside office."""
