"""The scenarios that come with office."""
