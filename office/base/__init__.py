"""What every layer needs: the error type, paths, files, locks, child processes, safe text."""
