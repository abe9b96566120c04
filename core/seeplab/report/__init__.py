"""The study as one file to send."""
