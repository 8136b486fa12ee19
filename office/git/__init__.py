"""The only git: worktrees, changes, refs."""
