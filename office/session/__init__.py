"""The only tmux: eight panes, their liveness, keys and the switcher."""
