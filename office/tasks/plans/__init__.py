"""Plans: a goal, the steps that are proposed for it, and their way from one approval to the end."""
