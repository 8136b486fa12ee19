"""The screens: one module or folder per pane, and the widgets that they share."""
