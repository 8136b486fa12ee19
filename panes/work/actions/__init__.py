"""What the keys of Work do. Each is a function of the pane, which imports its slow parts when called."""
