"""Review, gate, receipt, queue and undo."""
