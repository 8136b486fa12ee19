"""The program that Paperclip starts: one run, from prompt to last token."""
