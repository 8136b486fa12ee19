"""Scenarios from the user's own repository, and the judge that an arm cannot talk round."""
