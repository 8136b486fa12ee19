"""The one way to start, meter and stop a harness."""
