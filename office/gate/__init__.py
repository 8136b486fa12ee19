"""The gate: rebase, check and review one change. It moves no branch."""
