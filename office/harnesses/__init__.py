"""Pi and Claude Code: arguments, models, transcripts."""
