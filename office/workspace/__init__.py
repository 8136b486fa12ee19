"""Making a worktree fit to work in, for an agent, a person and the gate alike."""
