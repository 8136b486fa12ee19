"""Arguments in, lines or JSON out. No logic of its own."""
