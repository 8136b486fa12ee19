"""Lists of tasks: reading them from Markdown, CSV, JSON or GitHub, and filing them."""
