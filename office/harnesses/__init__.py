"""The programs that agents run in. What is particular to one stands in its own module."""
