"""What every pane is built from: the app, its keys, lists, dialogs and colours."""
